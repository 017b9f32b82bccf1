"""Swapping drug and symptom names, so that the model learns the construction and not the name."""

import bisect
import json
import random
import re
from dataclasses import replace
from pathlib import Path

from udfs.annotations import Segment, Span
from udfs.label_format import LabelledPost

NAME_GROUPS = [
    names.split(", ") for names in json.loads(Path(__file__).with_name("swap_names.json").read_bytes()).values()
]
ALTERNATIVES = {name: group for group in NAME_GROUPS for name in group}
NAME = re.compile(rf"\b(?:{'|'.join(sorted(ALTERNATIVES, key=len, reverse=True))})\b", re.IGNORECASE | re.ASCII)
# In these compounds a name is not a drug or a symptom on its own.
COMPOUND_SUFFIX = re.compile(r"[ -](?:resist|pump|level|sensitiv|product|attack|disorder|dependent)", re.IGNORECASE)


def swap_names(post: LabelledPost, generator: random.Random) -> LabelledPost:
    """Return a copy of `post` in which all mentions of a name become one other name of its group."""
    annotation = post.annotation
    ranges: list[Span | Segment] = [*annotation.spans, *annotation.segments]
    boundaries = {offset for item in ranges for offset in (item.start, item.end)}
    replacements: dict[str, str] = {}
    match_ends, shifts = [0], [0]

    def replace_name(match: re.Match[str]) -> str:
        name = match.group()
        if boundaries.intersection(range(match.start() + 1, match.end())) or COMPOUND_SUFFIX.match(
            post.text, match.end()
        ):
            return name
        other = replacements.setdefault(name.lower(), generator.choice(ALTERNATIVES[name.lower()]))
        match_ends.append(match.end())
        shifts.append(shifts[-1] + len(other) - len(name))
        return other.upper() if name.isupper() else other.capitalize() if name[0].isupper() else other

    def shift_offset(offset: int) -> int:
        return offset + shifts[bisect.bisect(match_ends, offset) - 1]

    text = NAME.sub(replace_name, post.text)
    spans = [replace(span, start=shift_offset(span.start), end=shift_offset(span.end)) for span in annotation.spans]
    segments = [
        replace(item, start=shift_offset(item.start), end=shift_offset(item.end)) for item in annotation.segments
    ]
    return replace(post, text=text, annotation=replace(annotation, spans=spans, segments=segments))
