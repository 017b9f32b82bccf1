"""Rule-based revisions of the model's annotation, applied before concept linking."""

from collections.abc import Sequence
from dataclasses import replace

from udfs.annotations import Annotation, Link
from udfs.casing import lower_text
from udfs.graphs.markers import create_rule_link, find_marker_links, is_emergency_action
from udfs.graphs.options import GraphOptions
from udfs.graphs.quotes import flag_quoted, reassign_quoted_spans
from udfs.posts import Post
from udfs.ranges import find_neighbors, measure_distance

MAX_PROXIMITY_DISTANCE = 100  # tokens
# The share of proximity links that the labels confirm, with labelled spans of the training set.
PROXIMITY_PRECISION = 0.26


def list_orphan_outcomes(annotation: Annotation) -> list[int]:
    linked = {index for link in annotation.links for index in (link.source_index, link.target_index)}
    return [index for index, span in enumerate(annotation.spans) if span.span_type == "OUTCOME" and index not in linked]


def assign_orphans_to_narrator(annotation: Annotation) -> Annotation:
    """Return `annotation` with the subject `narrator` on each outcome that has neither a link nor an agent."""
    spans = list(annotation.spans)
    for index in list_orphan_outcomes(annotation):
        if spans[index].agent_index is None:
            spans[index] = replace(spans[index], labels=spans[index].labels | {"subject": "narrator"})
    return replace(annotation, spans=spans)


def find_proximity_links(text: str, annotation: Annotation, quoted_flags: Sequence[bool]) -> list[Link]:
    """Link each outcome without a link to the nearest action: as its result, or as the trigger of emergency care."""
    spans, links = annotation.spans, []
    action_indices = [index for index, span in enumerate(spans) if span.span_type == "ACTION"]
    actions = [spans[index] for index in action_indices]
    for outcome_index in list_orphan_outcomes(annotation):
        candidates = []
        for position in find_neighbors(actions, spans[outcome_index]):
            distance = measure_distance(text, actions[position], spans[outcome_index], MAX_PROXIMITY_DISTANCE)
            if distance is not None and quoted_flags[action_indices[position]] == quoted_flags[outcome_index]:
                candidates.append((distance, action_indices[position]))
        if candidates:
            ends = min(candidates)[1], outcome_index
            source_index, target_index = ends[::-1] if is_emergency_action(text, spans[ends[0]]) else ends
            links.append(create_rule_link(spans, source_index, target_index, "proximity", PROXIMITY_PRECISION))
    return links


def revise_annotation(post: Post, annotation: Annotation, options: GraphOptions) -> Annotation:
    """Return `annotation` with the rules of `options` and of quoted text applied. The argument is not modified."""
    is_paper = options.preset == "paper"
    if is_paper or options.proximity_links:
        text, quoted_flags = lower_text(post.text), flag_quoted(post, annotation.spans)
        if is_paper:
            annotation = replace(annotation, links=find_marker_links(text, annotation, quoted_flags))
            annotation = assign_orphans_to_narrator(annotation)
        annotation = replace(annotation, links=annotation.links + find_proximity_links(text, annotation, quoted_flags))
    return reassign_quoted_spans(post, annotation)
