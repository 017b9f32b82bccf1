"""Rows of tables with a header: CSV, TSV and workbooks."""

import functools
import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import IO, Any

from beam_aao.readers.delimited import read_delimited_table
from beam_aao.readers.headers import Table, convert_rows, describe_columns, format_cells
from beam_aao.readers.streams import open_input, open_text, peek_bytes
from udfs.errors import UsageError
from udfs.records.columns import normalize_column_name
from udfs.records.fields import format_scalar
from udfs.records.limits import RecordError

WORKBOOK_MAGIC_NUMBERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_tables(stream: IO[bytes], known_names: Collection[str], encoding: str, path: str) -> Iterator[Table]:
    if peek_bytes(stream, 4).startswith(WORKBOOK_MAGIC_NUMBERS):
        from beam_aao.readers.workbooks import read_sheets

        yield from read_sheets(stream, known_names, path)
    else:
        yield Table(*read_delimited_table(open_text(stream, encoding), known_names, path))


@functools.cache  # a file is read several times
def log_skipped_sheet(path: str, sheet_name: str, reason: str) -> None:
    logging.getLogger(__name__).warning("%s: skipped the sheet %r: %s", path, sheet_name, reason)


def read_table_records(
    stream: IO[bytes],
    known_names: Collection[str],
    find_header_fault: Callable[[list[str]], str | None],
    encoding: str,
    path: str,
    has_text_column: Callable[[list[str]], bool] = lambda _: False,
) -> Iterator[tuple[list[str], int, dict[str, Any] | RecordError]]:
    """Yield the header, line number and record of each row of the sheets whose header `find_header_fault` accepts.

    A sheet that is hidden, or whose header has no column of text at all, is skipped and logged if another is read.
    """
    faults = {}
    has_table = False
    for header, rows, sheet_name, is_hidden in read_tables(stream, known_names, encoding, path):
        names = format_cells(header)
        if not any(names):
            continue
        if fault := "the sheet is hidden" if is_hidden else find_header_fault(names):
            faults[sheet_name] = f"{fault}; {describe_columns(names)}"
            if not is_hidden and has_text_column(names):
                raise UsageError(f"{path}: {f'sheet {sheet_name!r}: ' if sheet_name else ''}{faults[sheet_name]}")
            continue
        has_table = True
        for line_number, record in convert_rows(header, rows, known_names, path):
            yield names, line_number, record
    if not has_table:
        raise UsageError(f"{path}: {next(iter(faults.values()), 'the file is empty')}")
    for sheet_name, fault in faults.items():
        log_skipped_sheet(path, sheet_name, fault)


def read_numbered_rows(
    path: str | os.PathLike[str], expected_columns: Iterable[str], encoding: str = "utf-8"
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the stripped strings of each filled row of a CSV or TSV file or a workbook.

    The header is the row that names most of `expected_columns`, in any case and spacing. These columns are keyed as
    `expected_columns` spells them, and others as the file does. At least one must be present; the caller checks for
    those that it requires. A malformed file or row raises UsageError.
    """
    path = os.fspath(path)
    expected_names = {normalize_column_name(name): name for name in expected_columns}

    def find_header_fault(names: list[str]) -> str | None:
        is_present = any(normalize_column_name(name) in expected_names for name in names)
        return None if is_present else f"expected a header with the columns {', '.join(expected_names.values())}"

    with open_input(path, encoding) as stream:
        for names, line_number, record in read_table_records(stream, expected_names, find_header_fault, encoding, path):
            if isinstance(record, RecordError):
                raise UsageError(f"{path}: {record}")
            keys = {name: expected_names.get(normalize_column_name(name), name) for name in names if name}
            yield line_number, {key: format_scalar(record.get(name)) for name, key in keys.items()}


def read_rows(
    path: str | os.PathLike[str], expected_columns: Iterable[str], encoding: str = "utf-8"
) -> Iterator[dict[str, str]]:
    """Yield the rows of `read_numbered_rows` without their line numbers."""
    return (row for _, row in read_numbered_rows(path, expected_columns, encoding))
