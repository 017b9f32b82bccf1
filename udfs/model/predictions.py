"""The network's class probabilities for one text. Training targets have the same form."""

from dataclasses import dataclass

import numpy as np

from schemas.labels import SEGMENT_LABELS, SPAN_LABELS

# For each head, the item that one row of its output describes.
HEAD_ITEMS = {
    "narrative": "post",
    **dict.fromkeys(SEGMENT_LABELS, "segment"),
    **dict.fromkeys((*SPAN_LABELS, "agent", "antecedent"), "span"),
    "link": "pair",
}
TASKS = ("tags", *HEAD_ITEMS)
# The classes of the link head, for a pair of an earlier and a later span.
NO_LINK, FORWARD_LINK, BACKWARD_LINK = range(3)


@dataclass(slots=True)
class Prediction:
    """`spans` has rows (type index, first word, end word). `probabilities` has a (row, class) array for each task."""

    spans: np.ndarray
    probabilities: dict[str, np.ndarray]


def compute_softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)
