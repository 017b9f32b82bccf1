"""Scores that estimate the probability of being right: a logistic regression over the network's raw probabilities."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from schemas.labels import EFFECTS, LINK_TYPES, SPAN_LABELS
from udfs.effects import derive_effect

EFFECT_TASKS = ("assertion", "action_type", "assertion", "valence")
# The index in EFFECTS, by link type, the action's assertion and type, and the outcome's assertion and valence.
EFFECT_INDICES = np.array(
    [
        EFFECTS.index(derive_effect({"assertion": a, "action_type": b}, {"assertion": c, "valence": d}, link_type))
        for link_type, a, b, c, d in product(LINK_TYPES, *(SPAN_LABELS[task] for task in EFFECT_TASKS))
    ]
).reshape(len(LINK_TYPES), -1)


@dataclass(frozen=True)
class Calibration:
    """Regression weights, the intercept last, and the score from which a link is kept."""

    span_weights: tuple[float, ...] = (1, 0, 0)
    link_weights: tuple[float, ...] = (1, 0, 0, 0)
    triplet_weights: tuple[float, ...] = (1, 0, 0, 1, 0)
    link_threshold: float = 0.5


def compute_logit(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities.astype(np.float64), 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def apply_weights(features: np.ndarray, weights: tuple[float, ...]) -> np.ndarray:
    return 1 / (1 + np.exp(-(features * weights[:-1]).sum(1) - weights[-1]))


def compute_span_features(spans: np.ndarray, tag_probabilities: np.ndarray) -> np.ndarray:
    """Return for each span the logits of its exact boundaries and of its presence."""
    if not len(spans):
        return np.empty((0, 2))
    span_types, starts, ends = spans.T
    lengths = ends - starts
    first_rows = np.cumsum(lengths) - lengths
    words = np.arange(lengths.sum()) + np.repeat(starts - first_rows, lengths)
    begin_tags = np.repeat(2 * span_types + 1, lengths)
    begin, inside = tag_probabilities[words, begin_tags], tag_probabilities[words, begin_tags + 1]
    presence = np.maximum.reduceat(begin + inside, first_rows)
    inside[first_rows] = begin[first_rows]
    word_count = len(tag_probabilities)
    continuation = tag_probabilities[np.minimum(ends, word_count - 1), 2 * span_types + 2] * (ends < word_count)
    return compute_logit(np.stack([np.minimum.reduceat(inside, first_rows) * (1 - continuation), presence], 1))


def compute_effect_probabilities(
    probabilities: dict[str, np.ndarray], actions: np.ndarray, outcomes: np.ndarray, is_trigger: np.ndarray
) -> np.ndarray:
    """Return for each link the probability of the effect that its spans' most probable labels imply."""
    rows = (actions, actions, outcomes, outcomes)
    factors = [probabilities[task][indices] for task, indices in zip(EFFECT_TASKS, rows, strict=True)]
    joint = np.einsum("na,nb,nc,nd->nabcd", *factors).reshape(len(actions), EFFECT_INDICES.shape[1])
    effects = EFFECT_INDICES[is_trigger.astype(int)]
    return (joint * (effects == effects[np.arange(len(joint)), joint.argmax(1), None])).sum(1)
