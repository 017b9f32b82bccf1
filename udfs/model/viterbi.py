"""Batched Viterbi decoding of BIO tags."""

import numpy as np

from schemas.labels import TAGS

FORBIDDEN_SCORE = -1e9
START_CONSTRAINTS = np.array([FORBIDDEN_SCORE * tag.startswith("I") for tag in TAGS])
TRANSITION_CONSTRAINTS = np.array(
    [[FORBIDDEN_SCORE * (tag.startswith("I") and tag[1:] != previous[1:]) for tag in TAGS] for previous in TAGS]
)


def decode_tags(emissions: np.ndarray, lengths: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """Return the best valid tag of each row of `emissions`, which concatenates sequences of the given `lengths`."""
    order = np.argsort(-lengths, kind="stable")
    starts, sorted_lengths = (np.cumsum(lengths) - lengths)[order], lengths[order]
    # Sequences are sorted longest first, so those that reach a step are a prefix.
    active_counts = np.searchsorted(-sorted_lengths, -np.arange(sorted_lengths[0])).tolist()
    incoming = (transitions + TRANSITION_CONSTRAINTS).T
    scores = emissions[starts] + START_CONSTRAINTS
    back_pointers = np.zeros(emissions.shape, np.int8)
    for step, count in enumerate(active_counts[1:], 1):
        rows = starts[:count] + step
        candidates = scores[:count, None, :] + incoming
        back_pointers[rows] = candidates.argmax(2)
        scores[:count] = candidates.max(2) + emissions[rows]
    tags, current = np.empty(len(emissions), np.int64), scores.argmax(1)
    for step, count in reversed(list(enumerate(active_counts))):
        rows = starts[:count] + step
        tags[rows] = current[:count]
        current[:count] = back_pointers[rows, current[:count]]
    return tags


def extract_spans(tags: np.ndarray) -> np.ndarray:
    """Return one row (index in SPAN_TYPES, first word, end word) for each span of a valid tag sequence."""
    is_begin = tags % 2 == 1
    boundaries = np.append(np.flatnonzero(is_begin | (tags == 0)), len(tags))
    starts = np.flatnonzero(is_begin)
    return np.stack([tags[starts] // 2, starts, boundaries[boundaries.searchsorted(starts, "right")]], 1)
