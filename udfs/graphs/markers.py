"""Causal links by the rules of Clark and Joshi (JMIR AI 2026;5:e83496).

The article names four signals: linguistic markers, temporal order, emergency indicators, and an emergency indicator
together with a critical value. The word lists are this project's own.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from udfs.annotations import Annotation, Link, Span
from udfs.measurements.extraction import extract_measurements
from udfs.measurements.severity import EMERGENCY_SEVERITIES, classify_severity

# Between two events: the second causes or precedes the first.
BACKWARD_MARKER = re.compile(
    r"\b(?:because|due to|caused by|as a result of|thanks to|owing to|on account of|side effects? of|from|for|to treat"
    r"|to (?:help|manage|control)|after|since|following|when(?:ever)?|once|while)\b"
)
# Between two events: the first causes or precedes the second.
FORWARD_MARKER = re.compile(
    r"\b(?:caus(?:e[sd]?|ing)(?! by)|(?:led|leads?|leading) to|result(?:ed|s|ing) in|as a result(?! of)"
    r"|g[ai]v(?:e|es|en|ing)|ma[dk](?:e|es|ing)|trigger(?:ed|s)?|left me|so(?! (?:much|many|far|bad)\b)"
    r"|so \w+ that|therefore|which is why|that['’]?s why|ended up|then|before|later|afterwards?|and now"
    r"|(?<=and )(?:after|within))\b"
)
# Before two events: the first precedes the second, as in "After A, B".
LEADING_MARKER = re.compile(r"\b(?:after|since|because(?: of)?|due to|when(?:ever)?|once)(?: [\w'’]+){0,2} $")
EMERGENCY_INDICATOR = re.compile(
    r"\b(?:(?<!metformin )er|a&e|emergency|911|999|ambulance|paramedics?|ems|icu|urgent care|hospital\w*|admitted"
    r"|rushed|glucagon|epipen|narcan)\b"
)
LEADING_CONTEXT_LENGTH = 40
# The share of marker links that the labels confirm, with labelled spans of the training set.
MARKER_PRECISION = 0.57


def create_rule_link(
    spans: Sequence[Span], source_index: int, target_index: int, method: str, precision: float
) -> Link:
    score = precision * spans[source_index].score * spans[target_index].score
    return Link(source_index, target_index, score, score, method)


def is_emergency_action(text: str, action: Span) -> bool:
    return EMERGENCY_INDICATOR.search(text, action.start, action.end) is not None


def has_emergency_with_critical_value(sentence: str) -> bool:
    return EMERGENCY_INDICATOR.search(sentence) is not None and any(
        classify_severity(item.measurement_type, item.standard_value, item.diastolic_value) in EMERGENCY_SEVERITIES
        for item in extract_measurements(sentence)
        if not item.is_change
    )


def find_marked_cause(text: str, first: Span, second: Span, sentence_start: int) -> Span | None:
    """Return whichever of two successive events the markers make the cause; None without a marker."""
    if FORWARD_MARKER.search(text, first.end, second.start):
        return first
    if LEADING_MARKER.search(text, max(sentence_start, first.start - LEADING_CONTEXT_LENGTH), first.start):
        return first
    return second if BACKWARD_MARKER.search(text, first.end, second.start) else None


def find_marker_links(text: str, annotation: Annotation, quoted_flags: Sequence[bool]) -> list[Link]:
    """Link each action and outcome that are successive in a sentence of the lower-case `text`, given a signal."""
    spans, segments, links = annotation.spans, annotation.segments, []

    @cache
    def is_critical(segment_index: int) -> bool:
        return has_emergency_with_critical_value(text[segments[segment_index].start : segments[segment_index].end])

    for indices in pairwise(index for index, span in enumerate(spans) if span.span_type != "AGENT"):
        first, second = spans[indices[0]], spans[indices[1]]
        is_same_speaker = quoted_flags[indices[0]] == quoted_flags[indices[1]]
        if first.span_type == second.span_type or first.segment_index != second.segment_index or not is_same_speaker:
            continue
        action, outcome = (first, second) if first.span_type == "ACTION" else (second, first)
        cause = find_marked_cause(text, first, second, segments[first.segment_index].start)
        if (cause is None and is_critical(first.segment_index)) or (
            is_emergency_action(text, action) and (cause is None or is_critical(first.segment_index))
        ):
            cause = outcome
        if cause is not None:
            source_index, target_index = indices if cause is first else indices[::-1]
            links.append(create_rule_link(spans, source_index, target_index, "marker", MARKER_PRECISION))
    return links
