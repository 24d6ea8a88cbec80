"""Fitting the judge's two networks to examples, by Adam."""

from collections.abc import Callable, Sequence

import numpy as np

from examples import Example, is_public
from modeseek._adaptive.judge import Judge, Perceptron, favourite, logistic, softmax, summary

UNITS, MEMBERS = 48, 4  # The members of an ensemble are laid side by side, as one wider layer.
STEPS, RATE = 5000, 0.015
SCORER_BATCH, SCORER_DECAY = 64, 1e-3
GATE_BATCH, GATE_DECAY = 512, 1e-4
DROPOUT = 0.08  # of the features, for each task
PUBLIC_STAKE = 4  # A public task counts for so many generated ones in the gate's batches.
PUBLIC_SHARE = 0.4  # of the tasks in the scorer's batches
TEMPERATURE = 0.05  # A candidate whose ARI is lower by this deserves 1/e of the belief.

# From the numbers of a batch's examples and the outputs for them, the loss's gradient in those.
Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]


def fit_judge(examples: list[Example]) -> Judge:
    scorer = fit_scorer([example for example in examples if not example.is_one_hump])
    return Judge(scorer, fit_gate(examples, scorer))


def fit_scorer(examples: list[Example]) -> Perceptron:
    """The softmax of the scores should spread over the good candidates, by cross-entropy, and have
    a high expected worth."""
    net = _untrained([example.features for example in examples])
    counts = np.array([len(example.scores) for example in examples])
    exists = np.arange(counts.max()) < counts[:, None]
    inputs, worths = np.zeros((*exists.shape, len(net.names)), "f4"), np.full(exists.shape, -9.0)
    for i, example in enumerate(examples):
        inputs[i, : counts[i]] = net.standardised(example.features)
        worths[i, : counts[i]] = _worth(example)
    targets = softmax(worths / TEMPERATURE)

    def gradient(batch: np.ndarray, scores: np.ndarray) -> np.ndarray:
        beliefs = softmax(np.where(exists[batch], scores, -1e9))
        gains = worths[batch] - (beliefs * worths[batch]).sum(axis=1, keepdims=True)
        return 0.6 * (beliefs - targets[batch]) - 1.5 * beliefs * gains

    public = np.array([is_public(example.source) for example in examples])
    shares = np.where(public, PUBLIC_SHARE, 1 - PUBLIC_SHARE)
    chances = shares / np.where(public, public.sum(), (~public).sum())
    return _fitted(net, inputs, chances, gradient, SCORER_BATCH, SCORER_DECAY)


def fit_gate(examples: list[Example], scorer: Perceptron) -> Perceptron:
    """By logistic loss. A task with classes counts as far as the chosen candidate finds them."""
    summaries, stakes = [], []
    for example in examples:
        scores = scorer(example.features)
        best = favourite(scores, example.agreement)
        summaries.append(summary(example.features, scores))
        found = 1 if example.is_one_hump else max(example.scores[best], 0)
        stakes.append(found * (PUBLIC_STAKE if is_public(example.source) else 1))
    net, targets = _untrained(summaries), np.array([[example.is_one_hump] for example in examples])
    inputs = np.array([net.standardised(features) for features in summaries])

    def gradient(batch: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        return logistic(log_odds) - targets[batch]

    return _fitted(net, inputs, np.array(stakes, float), gradient, GATE_BATCH, GATE_DECAY)


def _worth(example: Example) -> np.ndarray:
    """Of each candidate. The ARI hardly sees a small class, or the last few rows, so where some
    candidate gets everything right, they count for more."""
    is_right = (example.scores > 0.95) & ~example.loses_class
    nearly_exact = 0.1 * np.maximum(1 - (1 - example.scores) / 0.03, 0)
    return example.scores + nearly_exact - 0.2 * is_right.any() * example.loses_class


def _untrained(rows: Sequence[dict[str, np.ndarray]]) -> Perceptron:
    """It only knows how to standardise these features."""
    names, none = sorted(rows[0]), np.empty(0, np.float32)
    columns = [np.concatenate([row[name] for row in rows]).astype(float) for name in names]
    means, spreads = np.array([(column.mean(), column.std() + 1e-3) for column in columns], "f4").T
    return Perceptron(np.array(names), means, spreads, none, none, none, none)


def _fitted(
    net: Perceptron,
    inputs: np.ndarray,
    chances: np.ndarray,
    gradient: Gradient,
    batch_size: int,
    decay: float,
) -> Perceptron:
    """``inputs`` is [example, candidate, feature]. Examples are drawn with these chances."""
    members = []
    for rng in map(np.random.default_rng, range(MEMBERS)):
        batches = rng.choice(len(inputs), (STEPS, batch_size), p=chances / chances.sum())
        members.append(_descend(rng, inputs, batches, gradient, decay))
    inner, biases, outer, offsets = (np.hstack(parts) for parts in zip(*members, strict=True))
    return net._replace(inner=inner, biases=biases, outer=outer / MEMBERS, offset=offsets.mean())


def _descend(
    rng: np.random.Generator,
    inputs: np.ndarray,
    batches: np.ndarray,
    gradient: Gradient,
    decay: float,
) -> list[np.ndarray]:
    """One network's weights."""
    n_features = inputs.shape[2]
    first_layer = rng.normal(size=(n_features, UNITS)) / n_features**0.5, np.zeros(UNITS)
    weights = [w.astype("f4") for w in (*first_layer, 0.1 * rng.normal(size=UNITS), np.zeros(1))]
    inner, biases, outer, offset = weights
    means, squares = [0 * w for w in weights], [0 * w for w in weights]
    for step, batch in enumerate(batches):
        kept = (rng.random((len(batch), 1, n_features), "f4") > DROPOUT) / np.float32(1 - DROPOUT)
        rows = (inputs[batch] * kept).reshape(-1, n_features)
        hidden = np.maximum(rows @ inner + biases, 0)
        outputs = (hidden @ outer + offset).reshape(len(batch), -1)
        errors = (gradient(batch, outputs) / len(batch)).astype("f4").ravel()
        errors[np.abs(errors) < 1e-12] = 0  # Subnormal numbers would slow the products down.
        back = errors[:, None] * outer * (hidden > 0)
        slopes = rows.T @ back, back.sum(axis=0), errors @ hidden, errors.sum()
        for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            slope = slope + decay * weight
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            weight -= RATE * (1 - step / len(batches)) * mean / (np.sqrt(square) + 1e-6)
            weight[np.abs(weight) < 1e-9] = 0
    return weights
