"""Selection of JSON lines by community before they are parsed."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from udfs.records.results import FilteredRecords

# JSON writers do not escape these characters, so a record in such a community contains its name literally.
LITERAL_NAME = re.compile(r"[a-z0-9_ .-]+")
CASE_BIT = 0x20


def can_prefilter(communities: Collection[str]) -> bool:
    return bool(communities) and all(map(LITERAL_NAME.fullmatch, communities))


def find_offsets(folded_codes: np.ndarray, name: str) -> np.ndarray:
    """Return the offsets of `name` in any letter case. This is several times as fast as bytes.lower and bytes.find."""
    name_codes = [code | CASE_BIT for code in name.encode()]
    last_codes = folded_codes[len(name_codes) - 1 :]
    offsets = np.flatnonzero((folded_codes[: len(last_codes)] == name_codes[0]) & (last_codes == name_codes[-1]))
    for index, code in enumerate(name_codes[1:-1], 1):
        offsets = offsets[folded_codes[offsets + index] == code]
    return offsets


def select_lines(communities: Collection[str], block: bytes) -> Iterator[bytes | FilteredRecords]:
    """Yield the lines of `block` that may be in one of `communities`, and the counts of the lines between them."""
    if not block.endswith(b"\n"):
        yield from block.splitlines()
        return
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    starts = np.concatenate(([0], ends[:-1] + 1))
    is_selected = codes[starts] != ord("{")
    folded_codes = codes | CASE_BIT
    for community in communities:
        is_selected[np.searchsorted(ends, find_offsets(folded_codes, community))] = True
    next_index = 0
    for index in np.flatnonzero(is_selected).tolist():
        if index > next_index:
            yield FilteredRecords(index - next_index)
        yield block[starts[index] : ends[index]]
        next_index = index + 1
    if next_index < len(ends):
        yield FilteredRecords(len(ends) - next_index)
