"""Which event a measurement or a temporal expression belongs to."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from udfs.annotations import Span
from udfs.ranges import TextRange, find_neighbors, get_start, measure_distance
from udfs.temporal.extraction import TemporalExpression

MAX_VALUE_DISTANCE = 25  # tokens
CLAUSE_BOUNDARY = re.compile(r"[;(]|,(?![0-9])|\b(?:and|but|so|because|then|until|which|although|though)\b")
# What lies between "after two weeks" or "two days after" and the event that the time is counted from.
REFERENCE_GAP = re.compile(r"(?:(?<=after)|(?<=into)|(?<=post)| (?:of|on|off|without))(?: [\w'’]+){0,2}[ -]")


class EventLocator:
    """Finds events near a range of one lower-case text. Results are indices of `spans`."""

    def __init__(self, text: str, spans: Sequence[Span], quoted_flags: Sequence[bool]) -> None:
        self.text, self.spans, self.quoted_flags = text, spans, quoted_flags
        self.indices: dict[str | None, list[int]] = {None: [], "ACTION": [], "OUTCOME": []}  # None: both types
        for index, span in enumerate(spans):
            if span.span_type != "AGENT":
                self.indices[None].append(index)
                self.indices[span.span_type].append(index)
        self.events = {key: [spans[index] for index in indices] for key, indices in self.indices.items()}

    def list_neighbors(self, target: TextRange, span_type: str | None) -> list[int]:
        return [self.indices[span_type][position] for position in find_neighbors(self.events[span_type], target)]

    def find_container(self, target: TextRange) -> int | None:
        return next((index for index in self.list_neighbors(target, None) if self.is_overlap(index, target)), None)

    def is_overlap(self, index: int, target: TextRange) -> bool:
        return self.spans[index].start < target.end and target.start < self.spans[index].end

    def choose_nearest(self, indices: list[int], target: TextRange, segment_index: int, is_quoted: bool) -> int | None:
        """Return the nearest of `indices` within MAX_VALUE_DISTANCE, preferring the sentence and clause of `target`."""
        ranked = []
        for index in indices:
            span = self.spans[index]
            distance = measure_distance(self.text, span, target, MAX_VALUE_DISTANCE)
            if distance is not None and self.quoted_flags[index] == is_quoted:
                # The comma of "After two weeks, I ..." does not end the clause.
                gap = (span.end, target.start) if span.start < target.start else (target.end + 1, span.start)
                is_other_clause = CLAUSE_BOUNDARY.search(self.text, *gap) is not None
                is_other_sentence = span.segment_index != segment_index
                ranked.append((is_other_sentence, is_other_clause and not is_other_sentence, distance, index))
        return min(ranked)[-1] if ranked else None

    def find_value_event(self, value: TextRange, span_type: str, segment_index: int, is_quoted: bool) -> int | None:
        """Return the event that contains `value`, or else the nearest one of `span_type`."""
        if (index := self.find_container(value)) is not None:
            return index
        return self.choose_nearest(self.list_neighbors(value, span_type), value, segment_index, is_quoted)

    def find_temporal_event(self, expression: TemporalExpression, segment_index: int, is_quoted: bool) -> int | None:
        """Return the event in the same sentence that `expression` dates; in "two days after A, B", that is B."""
        indices = self.list_neighbors(expression, None)
        if expression.anchor == "event" and indices:
            reference = self.spans[indices[-1]]
            if reference.start >= expression.end and REFERENCE_GAP.fullmatch(
                self.text, expression.end, reference.start
            ):
                position = bisect_right(self.events[None], reference.start, key=get_start)
                others = indices[:-1] + self.indices[None][position : position + 1]
                if any(self.spans[index].segment_index == segment_index for index in others):
                    indices = others
        indices = [index for index in indices if self.spans[index].segment_index == segment_index]
        return self.choose_nearest(indices, expression, segment_index, is_quoted)
