"""Conversion between annotations and the records of a label file (docs/training.md)."""

import bisect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schemas.labels import SEGMENT_LABELS, SPAN_ATTRIBUTES, SPAN_LABELS, SPAN_TYPES
from udfs.annotations import Annotation, Link, Segment, Span
from udfs.errors import UsageError
from udfs.sentences import split_sentences

type Record = dict[str, Any]


@dataclass(slots=True)
class LabelledPost:
    """A text with its labels.

    `layers` names the parts that are labelled, among narrative, spans, links, agents and antecedents; the others
    are unknown rather than negative. `record` is the source line, for fields such as `source` and `measurements`.
    """

    post_id: str
    thread_id: str
    text: str
    annotation: Annotation
    layers: frozenset[str]
    record: Record


def parse_labels(item: Record, allowed_values: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    labels = {task: item[task] for task in allowed_values if item.get(task) is not None}
    for task, value in labels.items():
        if value not in allowed_values[task]:
            raise ValueError(f"unknown {task} {value!r}; expected one of {', '.join(allowed_values[task])}")
    return labels


def sort_ranges(items: list[Record], kind: str, text: str) -> list[Record]:
    """Return `items` sorted by offset. Raise ValueError if one is blank, outside `text` or overlaps another."""
    items, previous_end = sorted(items, key=lambda item: item["start"]), 0
    for item in items:
        start, end = item["start"], item["end"]
        if not 0 <= start < end <= len(text) or text[start:end].isspace():
            raise ValueError(f"{kind} {start}:{end} is empty or outside its text of {len(text)} characters")
        if start < previous_end:
            raise ValueError(f"{kind} {start}:{end} overlaps the previous {kind}")
        previous_end = end
    return items


def parse_annotation(record: Record) -> Annotation:
    """Convert a record of a label file. Raise ValueError, KeyError or TypeError if it is invalid."""
    text = record["text"]
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {type(text).__name__}")
    if record.get("is_narrative") not in (True, False, None):
        raise ValueError(f"is_narrative must be true or false, not {record['is_narrative']!r}")
    segments = [
        Segment(item["start"], item["end"], parse_labels(item, SEGMENT_LABELS))
        for item in sort_ranges(record.get("segments") or [], "segment", text)
    ] or [Segment(start, end) for start, end in split_sentences(text)]
    segment_starts = [segment.start for segment in segments]
    items = sort_ranges(record.get("spans") or [], "span", text)
    indices = {item.get("id", index): index for index, item in enumerate(items)}
    if len(indices) < len(items):
        raise ValueError("span ids are not unique")

    def get_index(span_id: str, *span_types: str) -> int:
        if span_id not in indices or items[indices[span_id]]["type"] not in span_types:
            raise ValueError(f"{span_id!r} is not the id of a span of type {' or '.join(span_types)}")
        return indices[span_id]

    spans = []
    for item in items:
        if (span_type := item["type"]) not in SPAN_TYPES:
            raise ValueError(f"unknown span type {span_type!r}; expected one of {', '.join(SPAN_TYPES)}")
        span = Span(span_type, item["start"], item["end"], max(0, bisect.bisect(segment_starts, item["start"]) - 1))
        span.labels = parse_labels(item, {task: SPAN_LABELS[task] for task in SPAN_ATTRIBUTES[span_type]})
        if item.get("agent_id") is not None:
            span.agent_index = get_index(item["agent_id"], "AGENT")
        if item.get("antecedent_ids") is not None:
            span.antecedent_indices = tuple(get_index(other, span_type) for other in item["antecedent_ids"])
        spans.append(span)
    links = []
    for item in record.get("links") or []:
        source_index = get_index(item["source_id"], "ACTION", "OUTCOME")
        target_type = "OUTCOME" if spans[source_index].span_type == "ACTION" else "ACTION"
        links.append(Link(source_index, get_index(item["target_id"], target_type)))
    is_narrative = bool(record.get("is_narrative"))
    return Annotation(is_narrative, float(is_narrative), segments, spans, links)


def parse_labelled_post(record: Record, default_id: str = "") -> LabelledPost:
    annotation = parse_annotation(record)
    has_references = any("agent_id" in span for span in record.get("spans") or [])
    is_labelled = {
        "narrative": record.get("is_narrative") is not None,
        "spans": record.get("spans") is not None,
        "links": record.get("links") is not None,
        "agents": has_references,
        "antecedents": has_references or any(span.antecedent_indices is not None for span in annotation.spans),
    }
    post_id = str(record.get("id", default_id))
    layers = frozenset(layer for layer, is_present in is_labelled.items() if is_present)
    return LabelledPost(post_id, str(record.get("thread_id") or post_id), record["text"], annotation, layers, record)


def read_label_file(path: str | Path) -> list[LabelledPost]:
    """Read a JSON Lines label file. Raise UsageError with the line number of the first invalid record."""
    posts = []
    with open(path, "rb") as lines:
        for line_number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    posts.append(parse_labelled_post(json.loads(line), f"{Path(path).stem}-{line_number}"))
            except KeyError as error:
                raise UsageError(f"{path}, line {line_number}: missing field {error}") from error
            except (ValueError, TypeError, AttributeError) as error:
                raise UsageError(f"{path}, line {line_number}: {error}") from error
    if not posts:
        raise UsageError(f"{path} contains no labelled post")
    return posts


def get_link_type(annotation: Annotation, link: Link) -> str:
    return "RESULTS_IN" if annotation.spans[link.source_index].span_type == "ACTION" else "TRIGGERS"


def format_annotation(annotation: Annotation) -> Record:
    """Return the label fields of a record, with a `score` on each span and link."""
    spans = []
    for index, span in enumerate(annotation.spans):
        item: Record = {"id": f"s{index}", "type": span.span_type, "start": span.start, "end": span.end}
        if span.span_type != "AGENT":
            item["agent_id"] = None if span.agent_index is None else f"s{span.agent_index}"
        if span.antecedent_indices is not None:
            item["antecedent_ids"] = [f"s{other}" for other in span.antecedent_indices]
        spans.append(item | span.labels | {"score": span.score})
    return {
        "is_narrative": annotation.is_narrative,
        "segments": [{"start": item.start, "end": item.end} | item.labels for item in annotation.segments],
        "spans": spans,
        "links": [
            {
                "source_id": f"s{link.source_index}",
                "target_id": f"s{link.target_index}",
                "type": get_link_type(annotation, link),
                "score": link.score,
                "triplet_score": link.triplet_score,
            }
            for link in annotation.links
        ],
    }
