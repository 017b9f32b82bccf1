"""Token distances between ranges of one text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import Protocol

TOKEN = re.compile(r"\S+")
get_start, get_end = attrgetter("start"), attrgetter("end")


class TextRange(Protocol):
    """Half-open offsets in code points."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def find_neighbors(ranges: Sequence[TextRange], target: TextRange) -> range:
    """Return the indices of the sorted, disjoint `ranges` that overlap `target`, or else of one on each side."""
    first, last = bisect_right(ranges, target.start, key=get_end), bisect_left(ranges, target.end, key=get_start)
    return range(first, last) if first < last else range(max(first - 1, 0), min(first + 1, len(ranges)))


class TokenIndex:
    """The white-space tokens of a text, located on first use."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def token_starts(self) -> list[int]:
        return [match.start() for match in TOKEN.finditer(self.text)]

    def measure_distance(self, first: TextRange, second: TextRange) -> int:
        """Return the distance in tokens: 0 for ranges that overlap or share a token, 1 for adjacent tokens."""
        gap_start, gap_end = min(first.end, second.end), max(first.start, second.start)
        if gap_end <= gap_start:
            return 0
        return bisect_right(self.token_starts, gap_end) - bisect_left(self.token_starts, gap_start)

    def find_nearest(self, ranges: Sequence[TextRange], target: TextRange, max_distance: int) -> int | None:
        """Return the index in `ranges` nearest to `target`, the earlier on a tie; None past `max_distance` tokens."""
        distances = [(self.measure_distance(ranges[index], target), index) for index in find_neighbors(ranges, target)]
        distance, index = min(distances, default=(0, None))
        return index if distance <= max_distance else None
