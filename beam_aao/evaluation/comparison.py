"""The item-by-item comparison of a prediction with its labels. Metrics, error lists and calibration derive from it."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from typing import NamedTuple

from beam_aao.evaluation.alignment import align_spans, find_closest_segment
from udfs.annotations import Annotation, Link, Segment, Span
from udfs.label_format import get_link_type

LAYERS = frozenset(("narrative", "spans", "links", "agents", "antecedents"))
DIRECTION_NAMES = {
    frozenset(): "undetermined",
    frozenset(["RESULTS_IN"]): "action_to_outcome",
    frozenset(["TRIGGERS"]): "outcome_to_action",
    frozenset(["RESULTS_IN", "TRIGGERS"]): "bidirectional",
}


class Comparison(NamedTuple):
    """One decision of `task`. `gold` is None for a false positive, and `predicted` is None for a false negative.

    `items` are the spans or the sentence concerned. `score` is the probability that the prediction states.
    """

    task: str
    gold: str | None
    predicted: str | None
    items: tuple[Span | Segment, ...] = ()
    score: float | None = None


def get_link_spans(annotation: Annotation, link: Link) -> tuple[Span, Span]:
    return annotation.spans[link.source_index], annotation.spans[link.target_index]


def compare_spans(gold: Annotation, predicted: Annotation, gold_indices: dict[int, int]) -> Iterator[Comparison]:
    exact_indices = {
        index: gold_index
        for index, gold_index in gold_indices.items()
        if (predicted.spans[index].start, predicted.spans[index].end)
        == (gold.spans[gold_index].start, gold.spans[gold_index].end)
    }
    for task, matches in (("span_exact", exact_indices), ("span_overlap", gold_indices)):
        for index, span in enumerate(predicted.spans):
            yield Comparison(task, span.span_type if index in matches else None, span.span_type, (span,), span.score)
        matched_indices = set(matches.values())
        for index, span in enumerate(gold.spans):
            if index not in matched_indices:
                yield Comparison(task, span.span_type, None, (span,))
    for index, gold_index in gold_indices.items():
        span = predicted.spans[index]
        for task, label in gold.spans[gold_index].labels.items():
            yield Comparison(task, label, span.labels.get(task), (span,), span.scores.get(task))


def compare_links(gold: Annotation, predicted: Annotation, gold_indices: dict[int, int]) -> Iterator[Comparison]:
    gold_links = {(link.source_index, link.target_index): link for link in gold.links}
    predicted_pairs = set()
    for link in predicted.links:
        pair = gold_indices.get(link.source_index), gold_indices.get(link.target_index)
        link_type = get_link_type(predicted, link)
        is_correct = pair in gold_links and pair not in predicted_pairs
        predicted_pairs.add(pair)
        spans = get_link_spans(predicted, link)
        yield Comparison("link", link_type if is_correct else None, link_type, spans, link.score)
    for pair, link in gold_links.items():
        link_type, spans = get_link_type(gold, link), get_link_spans(gold, link)
        if pair not in predicted_pairs:
            yield Comparison("link", link_type, None, spans)
        if pair[::-1] in predicted_pairs:
            yield Comparison("link_direction", link_type, get_link_type(gold, Link(*pair[::-1])), spans)
        elif pair in predicted_pairs:
            yield Comparison("link_direction", link_type, link_type, spans)


def compare_antecedents(gold: Annotation, predicted: Annotation, gold_indices: dict[int, int]) -> Iterator[Comparison]:
    """Compare the first predicted antecedent of each span with the labelled ones."""
    unresolved_spans = {index: span for index, span in enumerate(gold.spans) if span.antecedent_indices}
    for index, span in enumerate(predicted.spans):
        if span.antecedent_indices:
            first_index = span.antecedent_indices[0]
            gold_span = unresolved_spans.get(gold_indices.get(index, -1))
            is_correct = gold_span is not None and gold_indices.get(first_index) in (gold_span.antecedent_indices or ())
            if is_correct:
                del unresolved_spans[gold_indices[index]]
            spans = span, predicted.spans[first_index]
            yield Comparison("antecedent", span.span_type if is_correct else None, span.span_type, spans)
    for span in unresolved_spans.values():
        antecedents = (gold.spans[index] for index in span.antecedent_indices or ())
        yield Comparison("antecedent", span.span_type, None, (span, *antecedents))


def derive_segment_directions(annotation: Annotation, segments: list[Segment]) -> list[str]:
    """Return the causal direction of each of `segments`, from the links whose later span starts in it."""
    starts = [segment.start for segment in segments]
    link_types: list[set[str]] = [set() for _ in segments]
    for link in annotation.links:
        offset = max(span.start for span in get_link_spans(annotation, link))
        index = bisect_right(starts, offset) - 1
        if index >= 0 and offset < segments[index].end:
            link_types[index].add(get_link_type(annotation, link))
    return [DIRECTION_NAMES[frozenset(types)] for types in link_types]


def compare_segments(gold: Annotation, predicted: Annotation) -> Iterator[Comparison]:
    for segment in gold.segments:
        closest = find_closest_segment(segment, predicted.segments) or Segment(segment.start, segment.end)
        for task, label in segment.labels.items():
            yield Comparison(task, label, closest.labels.get(task), (segment,), closest.scores.get(task))


def compare_annotations(gold: Annotation, predicted: Annotation, layers: Collection[str] = LAYERS) -> list[Comparison]:
    """Compare the sentence labels that `gold` has, and the parts named in `layers` (see LabelledPost)."""
    comparisons = list(compare_segments(gold, predicted))
    gold_indices = align_spans(gold, predicted)
    if "narrative" in layers:
        gold_class, predicted_class = ("narrative" if item.is_narrative else "other" for item in (gold, predicted))
        score = predicted.narrative_score if predicted.is_narrative else 1 - predicted.narrative_score
        comparisons.append(Comparison("narrative", gold_class, predicted_class, (), score))
    if "spans" in layers:
        comparisons += compare_spans(gold, predicted, gold_indices)
    if "antecedents" in layers:
        comparisons += compare_antecedents(gold, predicted, gold_indices)
    if "links" in layers:
        comparisons += compare_links(gold, predicted, gold_indices)
        directions = (derive_segment_directions(item, gold.segments) for item in (gold, predicted))
        comparisons += (
            Comparison("segment_direction", gold_direction, predicted_direction, (segment,))
            for segment, gold_direction, predicted_direction in zip(gold.segments, *directions, strict=True)
        )
    return comparisons
