"""Token distances between ranges of one text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol

MAX_MEAN_TOKEN_LENGTH = 40  # bounds the cost of measuring a distance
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


def measure_distance(text: str, first: TextRange, second: TextRange, max_distance: int) -> int | None:
    """Return the distance in white-space tokens, which is 1 for adjacent tokens; None past `max_distance`."""
    gap_start, gap_end = min(first.end, second.end), max(first.start, second.start)
    if gap_end <= gap_start:
        return 0
    if gap_end - gap_start > max_distance * MAX_MEAN_TOKEN_LENGTH:
        return None
    distance = len(text[gap_start - 1 : gap_end + 1].split()) - 1
    return distance if distance <= max_distance else None
