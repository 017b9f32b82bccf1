"""Location of a table's header below any title rows, and conversion of the rows under it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from udfs.errors import UsageError
from udfs.records.columns import normalize_column_name
from udfs.records.fields import format_scalar
from udfs.records.limits import RecordError

MAX_HEADER_INDEX = 100
MAX_LISTED_COLUMNS = 40
MAX_COLUMN_NAME_LENGTH = 30

type Row = Sequence[Any]


def format_cells(row: Row) -> list[str]:
    return [format_scalar(cell).strip().lstrip("\ufeff") for cell in row]


def score_header(row: Row, known_names: Collection[str]) -> tuple[int, int]:
    """Return the number of known column names in `row`, and its number of filled cells."""
    cells = [cell for cell in format_cells(row) if cell]
    names = {normalize_column_name(cell) for cell in cells if len(cell) <= 200}
    return sum(name in known_names for name in names), len(cells)


def find_header_index(rows: Sequence[Row], known_names: Collection[str]) -> int:
    """Return the index of the first row with the most known names; without any, of the first row with two cells."""
    scores = [score_header(row, known_names) for row in rows]
    best_score = max(scores)
    if best_score[0]:
        return scores.index(best_score)
    return next(index for index, score in enumerate(scores) if score[1] >= min(best_score[1], 2))


def describe_columns(names: Iterable[str]) -> str:
    """List column names for an error message. The first row of a file without a header is post text, and is omitted."""
    names = [name for name in names if name]
    if any(len(name) > MAX_COLUMN_NAME_LENGTH and name.count(" ") > 3 for name in names):
        return "the first row is not a header"
    return "the columns are " + ", ".join(repr(name[:MAX_COLUMN_NAME_LENGTH]) for name in names[:MAX_LISTED_COLUMNS])


def convert_rows(
    header: Row, rows: Iterable[tuple[int, Row]], known_names: Collection[str], path: str
) -> Iterator[dict[str, Any] | RecordError]:
    """Yield a dict for each of the numbered `rows` but empty rows and repeated headers.

    The dict of a short row lacks the last columns.
    """
    names = format_cells(header)
    normalized_names = list(map(normalize_column_name, names))
    for name in names:
        if normalize_column_name(name) in known_names and names.count(name) > 1:
            raise UsageError(f"{path}: the header has {names.count(name)} columns named {name!r}; rename all but one")
    column_count = max(index + 1 for index, name in enumerate(names) if name)
    for row_number, row in rows:
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        if all(cell in ("", None) for cell in cells):
            continue
        if (
            format_cells(cells[:1]) == names[:1]
            and list(map(normalize_column_name, format_cells(cells))) == normalized_names
        ):
            continue
        if any(cell not in ("", None) for cell in cells[max(column_count, len(names)) :]):
            message = f"line {row_number} has {len(cells)} cells, but the header has {len(names)}; quote its separators"
            yield RecordError("invalid_row", message, {names[0]: cells[0]})
        else:
            yield {name: cell for name, cell in zip(names, cells, strict=False) if name}
