"""Comparison of whole posts: the model's tasks, and the triplets and measurements that the pipeline derives."""

import math
from collections.abc import Iterator, Sequence

from beam_aao.evaluation.alignment import align_spans
from beam_aao.evaluation.comparison import Comparison, compare_annotations, get_link_spans
from schemas.labels import SPAN_ATTRIBUTES
from udfs.annotations import Annotation, Link, Span
from udfs.effects import derive_effect
from udfs.label_format import LabelledPost, Record, get_link_type

MEASUREMENT_FIELDS = ("measurement_type", "value", "diastolic_value", "unit")


def derive_link_effect(annotation: Annotation, link: Link) -> str | None:
    """Return the effect of `link`, or None if an attribute that it depends on is not labelled."""
    action, outcome = sorted(get_link_spans(annotation, link), key=lambda span: span.span_type)
    if {"assertion", "action_type"} <= action.labels.keys() and {"assertion", "valence"} <= outcome.labels.keys():
        return derive_effect(action.labels, outcome.labels, get_link_type(annotation, link))
    return None


def compare_triplets(gold: Annotation, predicted: Annotation) -> Iterator[Comparison]:
    """Compare links together with their effects. Yield nothing unless every labelled link has an effect."""
    effects = {(link.source_index, link.target_index): derive_link_effect(gold, link) for link in gold.links}
    if None in effects.values():
        return
    gold_indices = align_spans(gold, predicted)
    for link in predicted.links:
        pair = gold_indices.get(link.source_index, -1), gold_indices.get(link.target_index, -1)
        effect = derive_link_effect(predicted, link) or "other"
        gold_effect = effects.pop(pair) if effects.get(pair) == effect else None
        yield Comparison("triplet", gold_effect, effect, get_link_spans(predicted, link), link.triplet_score)
    for pair, gold_effect in effects.items():
        yield Comparison("triplet", gold_effect, None, get_link_spans(gold, Link(*pair)))


def compare_measurements(gold: Sequence[Record], predicted: Sequence[Record]) -> Iterator[Comparison]:
    """Match overlapping measurements whose MEASUREMENT_FIELDS are equal."""

    def create_spans(items: Sequence[Record]) -> list[Span]:
        return [
            Span(
                "", item["start"], item["end"], 0, labels={field: item.get(field) or "" for field in MEASUREMENT_FIELDS}
            )
            for item in items
        ]

    unmatched_spans = create_spans(gold)
    for span in create_spans(predicted):
        measurement_type = span.labels["measurement_type"]
        matches = [
            other
            for other in unmatched_spans
            if other.labels == span.labels and other.start < span.end and span.start < other.end
        ]
        if matches:
            unmatched_spans.remove(matches[0])
        yield Comparison("measurement", measurement_type if matches else None, measurement_type, (span,))
    for span in unmatched_spans:
        yield Comparison("measurement", span.labels["measurement_type"], None, (span,))


def compare_posts(gold: LabelledPost, predicted: LabelledPost) -> list[Comparison]:
    """Compare the parts that `gold` labels. Scores that `predicted` does not state (NaN) become None."""
    comparisons = compare_annotations(gold.annotation, predicted.annotation, gold.layers)
    comparisons += [
        item._replace(task="inverted_link_direction")
        for item in comparisons
        if item.task == "link_direction" and item.items[0].start > item.items[1].start
    ]
    events = [span for span in gold.annotation.spans if SPAN_ATTRIBUTES[span.span_type]]
    if "links" in gold.layers and (not events or any(span.labels for span in events)):
        comparisons += compare_triplets(gold.annotation, predicted.annotation)
    if gold.record.get("measurements") is not None:
        comparisons += compare_measurements(gold.record["measurements"], predicted.record.get("measurements") or [])
    return [item._replace(score=None) if math.isnan(item.score or 0) else item for item in comparisons]


def list_span_hits(gold: Sequence[LabelledPost], predicted: Sequence[Annotation]) -> list[int]:
    """Return 1 for each labelled span that is predicted with its type and offsets, and 0 for each other one."""
    hits = []
    for post, annotation in zip(gold, predicted, strict=True):
        keys = {(span.span_type, span.start, span.end) for span in annotation.spans}
        hits += [int((span.span_type, span.start, span.end) in keys) for span in post.annotation.spans]
    return hits
