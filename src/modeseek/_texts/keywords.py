"""The words and phrases that set each cluster's texts apart."""

import re
from collections import Counter

import numpy as np

from .._types import Array

_MOST_TEXTS, _MOST_CHARACTERS, _MOST_TERMS = 50_000, 2_000, 100_000
_CANDIDATES = 40
_HAN, _KATAKANA, _HIRAGANA = "\u3400-\u9fff", "\u30a1-\u30fa\u30fc", "\u3040-\u309f"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"  # Python counts no vowel sign as a letter.
_LETTER = rf"(?:[^\W_{_HAN}{_KATAKANA}{_HIRAGANA}]|[{_MARKS}])"
# Japanese words end where the script changes, and those in hiragana are mostly grammar.
# A punctuation mark is a token too, so that no phrase runs over it.
_TOKEN = re.compile(rf"[{_HAN}]+|[{_KATAKANA}]{{2,}}|{_LETTER}+(?:['’]{_LETTER}+)?|[.,;:!?]")
_LONG_HAN = re.compile(rf"[{_HAN}]{{5,}}")
# scikit-learn's list of stop words holds these, which name topics.
_NO_STOP_WORDS = (
    "amount back bill bottom call describe detail empty fill find fire front full interest keep "
    "mill move name part serious show side system thick thin top"
)
_ENGLISH = "the and to of is it my i you for with not this"
# The commonest words of German, French, Spanish, Portuguese, Italian and Dutch.
_FOREIGN = (
    "der die das den dem ein eine einen und ist nicht ich mein meine meinen mit für von zu auf wie "
    "es sie wir mir mich im wird wurde kann bitte sich bei nach aus hat habe sind noch auch soll "
    "le la les un une des du de et est pas je mon ma mes pour que qui ne avec dans sur "
    "el los las una y en por para con mi se del al os um uma não com meu minha em "
    "il di che non per è mio della het een van ik niet mijn voor op"
)
_PARTICLES = {"up", "down", "off", "out", "not", "no"}  # They count in a phrase, as in "top up".


def _tokens(text: str) -> list[str]:
    found = []
    for token in _TOKEN.findall(text[:_MOST_CHARACTERS]):
        is_sentence = _LONG_HAN.fullmatch(token)  # of Chinese, whose words have mostly two signs
        found += [token[i : i + 2] for i in range(len(token) - 1)] if is_sentence else [token]
    return found


def is_english(texts: list[str]) -> bool:
    """False if most letters are not Latin, or other languages' commonest words prevail."""
    some = " ".join(text[:500] for text in texts[:: 1 + len(texts) // 1000]).lower()
    letters, words = re.findall(r"[^\W\d_]", some), Counter(_TOKEN.findall(some))
    english, foreign = (sum(words[word] for word in own.split()) for own in (_ENGLISH, _FOREIGN))
    is_latin = 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)
    return is_latin and foreign <= english + words.total() / 50


class Terms:
    """Which words and pairs of words each text holds. Of many texts, they are a sample."""

    def __init__(self, texts: list[str]) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

        self._rows = np.sort(np.random.default_rng(0).permutation(len(texts))[:_MOST_TEXTS])
        stop_words = ENGLISH_STOP_WORDS - set(_NO_STOP_WORDS.split()) | set(_FOREIGN.split())
        stop_words |= {"did", "does", "just"}

        def is_telling(word: str) -> bool:
            is_short = len(word) == 1  # In Japanese, a lone sign is mostly the stem of a verb.
            return not (word in stop_words or is_short or word.isdigit() or re.search("['’]", word))

        def terms(text: str) -> list[str]:
            words = _tokens(text.lower())
            telling = list(map(is_telling, words))
            pairs = [
                f"{words[i]} {words[i + 1]}"
                for i in range(len(words) - 1)
                if (telling[i] or words[i] in _PARTICLES)
                and (telling[i + 1] or (telling[i] and words[i + 1] in _PARTICLES))
                and words[i] < "\u3040"
            ]
            # The vectoriser refuses texts without any term, so each gets an empty one.
            return ["", *(word for word, own in zip(words, telling, strict=True) if own), *pairs]

        counter = CountVectorizer(analyzer=terms, binary=True, max_features=_MOST_TERMS)
        self._held = counter.fit_transform(texts[row] for row in self._rows)[:, 1:]
        self._terms = counter.get_feature_names_out()[1:].tolist()
        self._is_pair = np.array([" " in term for term in self._terms], bool)

    def keywords(self, labels: Array, count: int) -> list[list[str]]:
        """For each cluster, the terms that add most to its divergence from the other texts."""
        from scipy.sparse import csr_array

        n_groups, n_texts = labels.max() + 2, len(self._rows)
        groups = labels[self._rows] % n_groups
        members = csr_array((np.ones(n_texts), (groups, np.arange(n_texts))), (n_groups, n_texts))
        counts, sizes = csr_array(members @ self._held), np.bincount(groups, None, n_groups)
        counts.sort_indices()
        totals, found = counts.sum(axis=0), []
        for cluster in range(n_groups - 1):
            own = slice(*counts.indptr[cluster : cluster + 2])
            terms, within = counts.indices[own], counts.data[own]
            share = within / sizes[cluster]
            elsewhere = (totals[terms] - within + 1) / (n_texts - sizes[cluster] + 1)
            scores = share * np.log(share / elsewhere) if sizes[cluster] < n_texts else share
            if (scores[within > 1] > 0).any():  # One text's word says little of a topic.
                scores = scores * (within > 1)
            best = np.lexsort((~self._is_pair[terms], -scores))[:_CANDIDATES]
            ranked = [(self._terms[terms[i]], within[i]) for i in best if scores[i] > 0]
            found.append(_distinct(ranked)[:count])
        return found


def _distinct(ranked: list[tuple[str, float]]) -> list[str]:
    """Without repeats of a word. A word gives way to a phrase that holds most of its uses."""
    found: list[str] = []
    seen: set[str] = set()
    telling = {term for term, _ in ranked} | _PARTICLES
    ranked = [(term, uses) for term, uses in ranked if telling.issuperset(term.split())]
    for term, uses in ranked:
        phrases = (p for p, n in ranked if " " in p and term in p.split() and 2 * n > uses)
        for candidate in (*phrases, term):
            stems = {word.removesuffix("s")[:6] for word in candidate.split()}
            if not stems & seen:
                found.append(candidate)
                seen |= stems
                break
    return found
