"""Selection of JSON lines by community before they are parsed."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from udfs.records.results import FilteredRecords

# JSON writers do not escape these characters, so a record in such a community contains its name literally.
LITERAL_NAME = re.compile(r"[a-z0-9_ .-]+")


def can_prefilter(communities: Collection[str]) -> bool:
    return bool(communities) and all(map(LITERAL_NAME.fullmatch, communities))


def select_lines(communities: Collection[str], block: bytes) -> Iterator[bytes | FilteredRecords]:
    """Yield the lines of `block` that may be in one of `communities`, and the counts of the lines between them."""
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    if not block.endswith(b"\n"):
        yield from block.splitlines()
        return
    starts = np.concatenate(([0], ends[:-1] + 1))
    is_selected = codes[starts] != ord("{")
    is_selected[0] = True  # shows the caller which columns the file has
    lowered = block.lower()
    for community in communities:
        offsets = [match.start() for match in re.finditer(re.escape(community).encode(), lowered)]
        is_selected[np.searchsorted(ends, offsets)] = True
    next_index = 0
    for index in np.flatnonzero(is_selected).tolist():
        if index > next_index:
            yield FilteredRecords(index - next_index)
        yield block[starts[index] : ends[index]]
        next_index = index + 1
    if next_index < len(ends):
        yield FilteredRecords(len(ends) - next_index)
