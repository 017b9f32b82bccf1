"""The QUANTIFIER and TEMPORAL nodes of one post, with their edges and measurements."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from udfs.annotations import Annotation
from udfs.casing import lower_text
from udfs.graphs.attachment import EventLocator
from udfs.graphs.options import GraphOptions
from udfs.graphs.quotes import flag_quoted
from udfs.graphs.rows import BatchRows, EdgeRow, MeasurementRow, NodeRow, format_node_id
from udfs.measurements.extraction import Measurement, extract_measurements
from udfs.measurements.roles import is_general, is_goal
from udfs.measurements.severity import EMERGENCY_SEVERITIES, classify_severity
from udfs.posts import Post
from udfs.ranges import TextRange, get_start
from udfs.temporal.extraction import extract_temporal_expressions

EDGE_TYPES = {"QUANTIFIER": "HAS_VALUE", "TEMPORAL": "FREQUENCY"}


class ValueNodeBuilder:
    """Appends to `rows`, whose last segments must be those of `annotation`."""

    def __init__(
        self, rows: BatchRows, post_row: int, post: Post, annotation: Annotation, quoted_flags: Sequence[bool]
    ) -> None:
        self.rows, self.post_row, self.post, self.annotation = rows, post_row, post, annotation
        self.first_segment_row = len(rows.segments) - len(annotation.segments)
        self.text = lower_text(post.text)
        self.locator = EventLocator(self.text, annotation.spans, quoted_flags)

    def add_node(
        self, node_type: str, item: TextRange, segment_index: int, event_index: int | None, **fields: Any
    ) -> str | None:
        """Add a node and its edge from the event. Return the event's node id."""
        node_id = format_node_id(self.post, f"{node_type[0].lower()}{item.start}")
        self.rows.nodes.append(
            NodeRow(
                self.post_row,
                node_id,
                node_type,
                start_char=item.start,
                end_char=item.end,
                text=self.post.text[item.start : item.end],
                segment_index=segment_index,
                segment_row=self.first_segment_row + segment_index,
                **fields,
            )
        )
        if event_index is None:
            return None
        event_id = format_node_id(self.post, event_index)
        self.rows.edges.append(EdgeRow(self.post_row, event_id, node_id, EDGE_TYPES[node_type], "marker", None))
        return event_id

    def classify_role(self, measurement: Measurement, segment_index: int, event_index: int | None) -> str:
        """Return the `value_role`, from the wording and from the labels of an event in the same sentence."""
        event = None if event_index is None else self.annotation.spans[event_index]
        labels = event.labels if event and event.segment_index == segment_index else {}
        is_contained = event_index is not None and self.locator.is_overlap(event_index, measurement)
        is_question = self.text[self.annotation.segments[segment_index].end - 1] == "?"
        if labels.get("assertion") == "hypothetical" or is_goal(self.text, measurement.start, measurement.end):
            return "hypothetical"
        if is_contained:
            is_hypothetical = labels.get("assertion") == "negated" or labels.get("subject") == "generic"
        else:
            is_hypothetical = is_general(self.text, measurement.start) or (is_question and not labels)
        return "hypothetical" if is_hypothetical else "change" if measurement.is_change else "actual"

    def add_measurements(self, options: GraphOptions) -> None:
        measurements = extract_measurements(self.text)
        for measurement, is_quoted in zip(measurements, flag_quoted(self.post, measurements), strict=True):
            segment_index = max(bisect_right(self.annotation.segments, measurement.start, key=get_start) - 1, 0)
            is_dose = measurement.measurement_type == "dose"
            span_type = "ACTION" if is_dose and options.preset != "paper" else "OUTCOME"
            event_index = self.locator.find_value_event(measurement, span_type, segment_index, is_quoted)
            subject = None if event_index is None else self.annotation.spans[event_index].labels.get("subject")
            event_id = self.add_node(
                "QUANTIFIER",
                measurement,
                segment_index,
                event_index,
                labels={"subject": subject},
                is_quoted=is_quoted,
                score=measurement.score,
            )
            role = self.classify_role(measurement, segment_index, event_index)
            reading = measurement.measurement_type, measurement.standard_value, measurement.diastolic_value
            severity = classify_severity(*reading) if role == "actual" else None
            self.rows.measurements.append(
                MeasurementRow(
                    len(self.rows.nodes) - 1,
                    event_id,
                    measurement.measurement_type,
                    measurement.value,
                    measurement.diastolic_value,
                    measurement.unit,
                    measurement.is_unit_inferred,
                    measurement.standard_value,
                    measurement.standard_unit,
                    severity,
                    severity in EMERGENCY_SEVERITIES,
                    role,
                )
            )

    def add_temporal_nodes(self) -> dict[int, float]:
        """Add the expressions that date an event. Return the days to the onset of each affirmed event, by index."""
        onset_days: dict[int, float] = {}
        for segment_index in dict.fromkeys(span.segment_index for span in self.locator.events[None]):
            segment = self.annotation.segments[segment_index]
            expressions = extract_temporal_expressions(self.text, segment.start, segment.end)
            for expression, is_quoted in zip(expressions, flag_quoted(self.post, expressions), strict=True):
                if (event_index := self.locator.find_temporal_event(expression, segment_index, is_quoted)) is None:
                    continue
                days = None if expression.days is None else round(expression.days, 4)
                self.add_node(
                    "TEMPORAL",
                    expression,
                    segment_index,
                    event_index,
                    labels={},
                    is_quoted=is_quoted,
                    temporal_type=expression.temporal_type,
                    temporal_days=days,
                    temporal_anchor=expression.anchor,
                )
                is_affirmed = self.annotation.spans[event_index].labels.get("assertion") == "affirmed"
                if is_affirmed and expression.anchor == "event" and days is not None and days >= 0:
                    onset_days.setdefault(event_index, days)
        return onset_days
