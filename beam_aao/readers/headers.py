"""Location of a table's header below any title rows, and conversion of the rows under it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from udfs.errors import UsageError
from udfs.records.columns import normalize_column_name
from udfs.records.fields import format_scalar
from udfs.records.limits import RecordError

MAX_HEADER_INDEX = 100
MAX_LISTED_COLUMNS = 40
MAX_COLUMN_NAME_LENGTH = 30
DATA_CELL = re.compile(r"\A[\d.,:/ -]+\Z|[.!?]\Z|(?: \S+){4}")  # a number, a date or a sentence
PROSE = re.compile(r"\b(?:I|[Mm]y) |\w \w++[.!]\Z|(?: \S+){6}")

type Row = Sequence[Any]


class Table(NamedTuple):
    """A header and the numbered rows under it."""

    header: Row
    rows: Iterator[tuple[int, Row]]
    sheet_name: str = ""
    is_hidden: bool = False


def format_cells(row: Row) -> list[str]:
    return [format_scalar(cell).strip().lstrip("\ufeff") for cell in row]


def score_header(row: Row, known_names: Collection[str]) -> tuple[int, int]:
    """Return the number of known column names in `row`, and its number of filled cells."""
    cells = [cell for cell in format_cells(row) if cell]
    names = {normalize_column_name(cell) for cell in cells if len(cell) <= 200}
    return sum(name in known_names for name in names), len(cells)


def get_width(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(format_cells(row)) if cell), default=0)


def is_better_header(row: Row, header: Row, known_names: Collection[str]) -> bool:
    """Return whether `header` is a title row above `row`. A data row can hold a known name too, such as "comment"."""
    known_count, cell_count = score_header(row, known_names)
    header_known_count, header_cell_count = score_header(header, known_names)
    if known_count <= header_known_count:
        return known_count == header_known_count and header_cell_count < min(cell_count, 2)
    if get_width(row) > get_width(header):
        return True
    is_established = header_known_count > 0 and header_cell_count > 2 and known_count < cell_count
    return not is_established and not any(map(DATA_CELL.search, format_cells(row)))


def is_data_row(index: int, rows: Sequence[Row], known_names: Collection[str]) -> bool:
    """Return whether the known names in `rows[index]` are values: of a column such as "type", or of a codebook."""

    def get_names(row: Row) -> list[str]:
        return [normalize_column_name(cell[:200]) for cell in format_cells(row)[: get_width(row)]]

    names = get_names(rows[index])
    rows_above, rows_below = (
        [other for other in map(get_names, part) if len(other) == len(names) and other != names]
        for part in (rows[:index], rows[index + 1 :])
    )

    def is_value(column: int) -> bool:
        above, below = (
            [row[column] for row in part if row[column] in known_names] for part in (rows_above, rows_below)
        )
        return names[column] in above + below or (bool(below) and len(above + below) > 1)

    columns = [column for column, name in enumerate(names) if name in known_names]
    return 0 < len(columns) < len(names) and all(map(is_value, columns))


def find_header_index(rows: Sequence[Row], known_names: Collection[str]) -> int:
    header_index = 0
    for index, row in enumerate(rows):
        header = rows[header_index]
        if is_better_header(row, header, known_names) and (
            get_width(row) > get_width(header) or not is_data_row(index, rows, known_names)
        ):
            header_index = index
    return header_index


def describe_columns(names: Iterable[str]) -> str:
    """List column names for an error message. The first row of a file without a header is post text, and is omitted."""
    names = [name for name in names if name]
    if any(map(PROSE.search, names)):
        return "the first row has sentences, not column names"
    return "the columns are " + ", ".join(repr(name[:MAX_COLUMN_NAME_LENGTH]) for name in names[:MAX_LISTED_COLUMNS])


def convert_rows(
    header: Row, rows: Iterable[tuple[int, Row]], known_names: Collection[str], path: str
) -> Iterator[tuple[int, dict[str, Any] | RecordError]]:
    """Yield a dict for each of the numbered `rows` but empty rows and repeated headers.

    The dict of a short row lacks the last columns.
    """
    names = format_cells(header)
    for name in names:
        if normalize_column_name(name) in known_names and names.count(name) > 1:
            raise UsageError(f"{path}: the header has {names.count(name)} columns named {name!r}; rename all but one")
    for row_number, row in rows:
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        if all(cell in ("", None) for cell in cells):
            continue
        if all(cell.lower() == name.lower() for cell, name in zip_longest(format_cells(cells), names, fillvalue="")):
            continue
        if any(cell not in ("", None) for cell in cells[len(names) :]):
            message = f"line {row_number} has {len(cells)} cells, but the header has {len(names)}; quote its separators"
            yield row_number, RecordError("invalid_row", message, {names[0]: cells[0]})
        else:
            yield row_number, {name: cell for name, cell in zip(names, cells, strict=False) if name}
