"""Rows as a terminal table, CSV or JSON. In each format, a post's text stays text."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import TextIO

import pyarrow as pa

# C0 and C1 controls, which can start a terminal escape sequence, and the controls that reorder bidirectional text.
CONTROL_PATTERN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMULA_PATTERN = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
UNLIMITED_WIDTH = 10_000


def escape_controls(text: str) -> str:
    return CONTROL_PATTERN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def iterate_rows(reader: pa.RecordBatchReader) -> Iterator[tuple[object, ...]]:
    for batch in reader:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def convert_json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return format_text(value)


def format_text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(format_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.isoformat() if isinstance(value, date) else str(value)


def format_csv_cell(value: object) -> str:
    """Return `value` as text, with an apostrophe in front of a string that a spreadsheet would evaluate."""
    text = format_text(value)
    if not isinstance(value, str | list):
        return text
    return escape_controls(f"'{text}" if FORMULA_PATTERN.match(text) else text)


def write_csv(reader: pa.RecordBatchReader, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(format_csv_cell, reader.schema.names))
    writer.writerows(map(format_csv_cell, row) for row in iterate_rows(reader))


def write_json(reader: pa.RecordBatchReader, stream: TextIO) -> None:
    """Write one JSON array, with an object a line. NaN and infinity, which JSON lacks, become null."""
    stream.write("[")
    for index, row in enumerate(iterate_rows(reader)):
        values = (None if isinstance(value, float) and not math.isfinite(value) else value for value in row)
        item = dict(zip(reader.schema.names, values, strict=True))
        line = json.dumps(item, default=convert_json_value, ensure_ascii=False)
        stream.write(f"{',' if index else ''}\n{escape_controls(line)}")
    stream.write("\n]\n")


def format_table_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if value == 0 or abs(value) >= 0.01 else f"{value:.2g}"
    return escape_controls(" ".join(format_text(value).split()))


def write_table(reader: pa.RecordBatchReader, stream: TextIO, *, has_row_numbers: bool = False) -> None:
    """Write an aligned table, wrapped to the terminal's width if `stream` is a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    if has_row_numbers:
        table.add_column("row", justify="right", style="dim")
    for field in reader.schema:
        is_numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
        table.add_column(
            Text(format_table_cell(field.name)), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row_number, row in enumerate(iterate_rows(reader), 1):
        table.add_row(*(Text(format_table_cell(value)) for value in ((row_number, *row) if has_row_numbers else row)))
    console = Console(file=stream, width=None if stream.isatty() else UNLIMITED_WIDTH)
    with console.capture() as capture:
        console.print(table)
    stream.writelines(f"{line.rstrip()}\n" for line in capture.get().splitlines())


def print_note(message: str) -> None:
    print(escape_controls(message), file=sys.stderr)
