"""Rows of a user's table with their line numbers, so that an error message can name the line of an invalid cell."""

from collections.abc import Iterator, Sequence

from beam_aao.readers.headers import convert_rows, format_cells
from beam_aao.readers.streams import open_input
from beam_aao.readers.tabular import read_tables
from udfs.errors import UsageError
from udfs.records.columns import normalize_column_name
from udfs.records.fields import format_scalar
from udfs.records.limits import RecordError


def read_numbered_rows(
    path: str, required_columns: Sequence[str], optional_columns: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the named columns of a CSV file or workbook. The cell of an absent optional column is empty."""
    columns = {normalize_column_name(name): name for name in (*required_columns, *optional_columns)}
    has_table = False
    with open_input(path, "utf-8") as stream:
        for header, rows in read_tables(stream, columns, "utf-8", path):
            names = {columns.get(normalize_column_name(name)): name for name in format_cells(header)}
            if not names.keys() >= set(required_columns):
                continue
            has_table = True
            for line_number, row in rows:
                for record in convert_rows(header, [(line_number, row)], columns, path):
                    if isinstance(record, RecordError):
                        raise UsageError(f"{path}: {record}")
                    yield line_number, {key: format_scalar(record.get(names.get(key, ""))) for key in columns.values()}
    if not has_table:
        raise UsageError(f"{path}: expected a header with the columns {', '.join(required_columns)}")
