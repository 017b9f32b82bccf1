"""Splitting of text at span boundaries, so that the page needs no offsets: JavaScript counts them differently."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# A run of text, with a tag if it is a span.
type Part = tuple[str, Any]

CONTEXT_LENGTH = 160
MAX_SENTENCE_COUNT = 8


def split_text(text: str, offset: int, ranges: Iterable[tuple[int, int, Any]]) -> list[Part]:
    """Split `text`, which starts at `offset` of its post, at the sorted (start, end, tag) `ranges` that overlap it."""
    parts: list[Part] = []
    position = 0
    for start, end, tag in ranges:
        start, end = max(start - offset, position), min(end - offset, len(text))
        if start < end:
            parts += [(text[position:start], None), (text[start:end], tag)]
            position = end
    return [part for part in (*parts, (text[position:], None)) if part[0]]


def shorten_text(text: str) -> str:
    return text if len(text) <= 2 * CONTEXT_LENGTH else f"{text[:CONTEXT_LENGTH]} … {text[-CONTEXT_LENGTH:]}"


def format_excerpt(sentences: Sequence[Mapping[str, Any]], spans: Sequence[Mapping[str, Any]]) -> list[Part]:
    """Return the parts of `sentences`, tagged with the node types of `spans`. An ellipsis marks each omission."""
    ranges = [(span["start_char"], span["end_char"], span["node_type"]) for span in spans]
    parts: list[Part] = []
    previous_end = None
    for sentence in sentences[:MAX_SENTENCE_COUNT]:
        if previous_end is not None:
            parts.append((" " if sentence["start_char"] - previous_end <= 2 else " … ", None))
        parts += [
            (shorten_text(text), tag) for text, tag in split_text(sentence["text"], sentence["start_char"], ranges)
        ]
        previous_end = sentence["start_char"] + len(sentence["text"])
    return parts if len(sentences) <= MAX_SENTENCE_COUNT else [*parts, (" …", None)]
