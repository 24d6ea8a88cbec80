"""Categories that have an order: answers on a scale, grades, and ranges of numbers."""

import re

import numpy as np

from .._types import Array

_NO_ANSWER = re.compile(
    r"|n/?a|\?|-|unknown|not applicable|no (answer|opinion)|(i )?(don.?t|do not) know|prefer not.*"
)
_NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
# "18-24", "(0, 10]", "under $20,000", "65+", or "1 - Never"
_NUMBERED = re.compile(
    rf"(?P<below><=?|≤|under |less than |below |up to )?(?P<above>>=?|≥|over |more than |above )?"
    rf"[(\[]?\s*[$€£]?(?P<number>{_NUMBER}|-inf)(?![a-z]\d)(?:[^\d.,].*|, .*)?"
)
_LOW = "disagree|dissatisfied|unsatisfied|unlikely|unimportant|unhappy|poor|bad|low|small|negative"
_HIGH = "agree|satisfied|likely|important|happy|good|high|large|positive"
_STRENGTHS = {
    "": 2,
    **dict.fromkeys(["strongly", "completely", "totally", "extremely", "definitely"], 4),
    "very": 3,
    **dict.fromkeys(["somewhat", "moderately", "fairly", "mostly", "rather", "tend to"], 1),
    "slightly": 0.5,
    "not very": -1,
    "not": -2,
    "not at all": -4,
}
_GRADED = re.compile(rf"(?:({'|'.join(filter(None, _STRENGTHS))}) )?(?:({_LOW})|{_HIGH})")
_PLACES = {
    **dict.fromkeys(["neutral", "undecided", "medium", "moderate", "average", "fair"], 0),
    **{"never": -4, "almost never": -3, "rarely": -2, "seldom": -2, "occasionally": -1},
    **{"sometimes": 0, "often": 2, "frequently": 2, "very often": 3, "usually": 3},
    **{"almost always": 3.5, "always": 4, "terrible": -4, "excellent": 4},
}


def ranks(values: list[str]) -> Array | None:
    """Each value's place from 1, or NaN for no answer. None unless three or more are in order."""
    texts = [" ".join(value.casefold().replace("_", " ").split()) for value in values]
    for place in _on_a_scale, _by_number:
        found = [np.nan if _NO_ANSWER.fullmatch(text) else place(text) for text in texts]
        if None not in found:
            places = np.array(found, float)
            steps = np.unique(places[~np.isnan(places)])
            if len(steps) >= 3:
                return np.where(np.isnan(places), np.nan, 1 + steps.searchsorted(places))
    return None


def _on_a_scale(text: str) -> float | None:
    if graded := _GRADED.fullmatch(text):
        return _STRENGTHS[graded[1] or ""] * (-1 if graded[2] else 1)
    return 0 if text.startswith("neither") else _PLACES.get(text)


def _by_number(text: str) -> float | None:
    """A plain number is a code, and has no order."""
    if not (found := _NUMBERED.fullmatch(text)) or text == found["number"]:
        return None
    number = max(float(found["number"].replace(",", "")), -1e300)
    return (
        float(np.nextafter(number, -np.inf if found["below"] else np.inf))
        if (found["below"] or found["above"])
        else number
    )
