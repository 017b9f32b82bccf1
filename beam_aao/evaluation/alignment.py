"""Alignment of predicted spans and sentences with labelled ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from udfs.annotations import Annotation, Segment, Span


def compute_overlap(first: Span | Segment, second: Span | Segment) -> int:
    """Return the number of shared characters, or the negated gap between two disjoint ranges."""
    return min(first.end, second.end) - max(first.start, second.start)


def find_overlapping_indices(item: Span | Segment, others: Sequence[Span | Segment]) -> range:
    """Return the indices of the sorted, disjoint `others` that share a character with `item`."""
    first_index = bisect_right(others, item.start, key=attrgetter("end"))
    return range(first_index, bisect_left(others, item.end, key=attrgetter("start")))


def align_spans(gold: Annotation, predicted: Annotation) -> dict[int, int]:
    """Map predicted span indices one to one to overlapping gold spans of the same type, largest overlap first."""
    candidates = sorted(
        (-compute_overlap(span, predicted.spans[predicted_index]), gold_index, predicted_index)
        for gold_index, span in enumerate(gold.spans)
        for predicted_index in find_overlapping_indices(span, predicted.spans)
        if span.span_type == predicted.spans[predicted_index].span_type
    )
    gold_indices: dict[int, int] = {}
    matched_indices = set()
    for _, gold_index, predicted_index in candidates:
        if gold_index not in matched_indices and predicted_index not in gold_indices:
            gold_indices[predicted_index] = gold_index
            matched_indices.add(gold_index)
    return gold_indices


def find_closest_segment(segment: Segment, others: Sequence[Segment]) -> Segment | None:
    """Return the segment of `others` with the largest overlap with `segment`, or else the nearest one."""
    indices = find_overlapping_indices(segment, others)
    candidates = others[max(0, indices.start - 1) : indices.stop + 1]
    return max(candidates, key=lambda other: compute_overlap(segment, other), default=None)
