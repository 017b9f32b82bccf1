"""Rows of CSV and TSV files."""

import csv
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from beam_aao.readers.headers import MAX_HEADER_INDEX, Row, find_header_index, score_header
from udfs.errors import UsageError
from udfs.records.limits import MAX_RECORD_SIZE, create_size_error

MAX_HEADER_LENGTH = 200_000
NO_DELIMITER = "\x1f"  # in a file with one column, a comma is part of the text
DELIMITERS = (NO_DELIMITER, ",", "\t", ";", "|")
# Files with these delimiters are often written without quoting, so that a cell can start with a literal quote.
UNQUOTED_DELIMITERS = (NO_DELIMITER, "\t")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_SIZE))


def read_lines(stream: IO[str], path: str) -> Iterator[str]:
    while line := stream.readline(MAX_RECORD_SIZE + 1):
        if len(line) > MAX_RECORD_SIZE:
            raise UsageError(f"{path}: {create_size_error()}")
        yield line


def parse_head(lines: list[str], delimiter: str) -> list[tuple[int, Row]]:
    """Return the rows in `lines`, each with the number of its last line."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[tuple[int, Row]] = [(0, [])]
    with suppress(csv.Error):  # parse_rows reports it
        for row in reader:
            rows.append((reader.line_num, row))
    return rows


def find_header(lines: list[str], known_names: Collection[str]) -> tuple[str, int, Row]:
    """Return the delimiter that gives the best header, the header's line number and its cells."""
    candidates = []
    for delimiter in DELIMITERS:
        rows = parse_head(lines, delimiter)
        line_number, header = rows[find_header_index([row for _, row in rows], known_names)]
        known_count, cell_count = score_header(header, known_names)
        # Punctuation is ignored in names, so the undivided line "post,id" would count as a known name.
        rank = (known_count, cell_count, len(header)) if known_count else (0, cell_count > 1, -line_number)
        candidates.append((rank, (delimiter, line_number, header)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def is_merged_row(row_lines: list[str], column_count: int) -> bool:
    """Return whether two literal quotes in a TSV file have joined lines that are each a complete row."""
    tab_count = column_count - 1
    return (len(row_lines) - 1) * tab_count > 1 and all(line.count("\t") == tab_count for line in row_lines)


def parse_rows(
    lines: Iterator[str], delimiter: str, column_count: int, line_number: int, path: str
) -> Iterator[tuple[int, Row]]:
    """Yield the rows after line `line_number`, each with the number of its first line."""
    row_lines: list[str] = []
    returned_lines: deque[str] = deque()

    def read_line() -> str:
        row_lines.append(returned_lines.popleft() if returned_lines else next(lines, ""))
        return row_lines[-1]

    while True:
        try:
            for row in csv.reader(iter(read_line, ""), delimiter=delimiter, skipinitialspace=True, strict=True):
                if delimiter == "\t" and is_merged_row(row_lines, column_count):
                    raise csv.Error
                yield line_number + 1, row
                line_number += len(row_lines)
                row_lines.clear()
            return
        except csv.Error as error:
            line_number += 1
            if delimiter not in UNQUOTED_DELIMITERS:
                reason = f"invalid quoting in the row at line {line_number} ({error})"
                raise UsageError(f'{path}: {reason}; the file is truncated, or a " in a cell is not doubled') from None
            yield line_number, row_lines[0].split(delimiter)
            returned_lines.extendleft(reversed(row_lines[1:]))
            row_lines.clear()


def read_delimited_table(
    stream: IO[str], known_names: Collection[str], path: str
) -> tuple[Row, Iterator[tuple[int, Row]]]:
    """Return the header and the numbered rows under it."""
    lines = read_lines(stream, path)
    head_lines = list(islice(lines, MAX_HEADER_INDEX))
    delimiter, line_number, header = find_header([line[:MAX_HEADER_LENGTH] for line in head_lines], known_names)
    return header, parse_rows(chain(head_lines[line_number:], lines), delimiter, len(header), line_number, path)
