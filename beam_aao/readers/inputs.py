"""The entry points of the readers: patterns to files, and a file to posts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from beam_aao.readers.formats import read_records
from beam_aao.readers.headers import describe_columns
from beam_aao.readers.paths import InputFile, resolve_input_files
from beam_aao.readers.streams import compute_file_digest
from udfs.errors import UsageError
from udfs.records.columns import find_missing_column, get_layout
from udfs.records.conversion import RecordConverter
from udfs.records.dates import AmbiguousDateError, infer_date_order
from udfs.records.limits import RecordError
from udfs.records.options import ReadOptions
from udfs.records.results import FilteredRecords, ReadResult

__all__ = ["InputFile", "read_posts", "resolve_input_files"]

CHECKED_RECORD_COUNT = 1000


def check_input_file(path: str, options: ReadOptions) -> None:
    """Raise UsageError unless the file's first records have a text column and every column that `options` needs."""
    fields: set[str] = set()
    column_names: dict[str, None] = {}
    has_text = False
    fault = "the file has no records"
    # Without the communities, no line is skipped unparsed.
    for record in islice(read_records(path, replace(options, communities=())), CHECKED_RECORD_COUNT):
        if isinstance(record, dict):
            layout = get_layout(record, options)
            fields.update(layout.columns)
            column_names.update(dict.fromkeys(record))
            has_text |= layout.has_text
            if not (missing_column := find_missing_column(fields, has_text, options)):
                return
            fault = f"{missing_column}; {describe_columns(column_names)}"
        elif not column_names:
            reason = record if isinstance(record, RecordError) else "expected JSON objects"
            fault = f"no record can be read: {reason}"
    raise UsageError(f"{path}: {fault}")


def find_date_order(path: str, options: ReadOptions) -> str | None:
    """Return the order of day and month on which all of a file's unambiguous dates agree."""
    orders = {
        infer_date_order(str(get_layout(record, options).get_value(record, "created_at")))
        for record in read_records(path, options)
        if isinstance(record, dict)
    } - {None}
    return orders.pop() if len(orders) == 1 else None


def read_posts(path: str, options: ReadOptions, author_key: bytes) -> Iterator[ReadResult]:
    """Yield a result for every record of the file, in order; consecutive filtered records share one.

    Raise UsageError, with the path, for a file that is damaged or empty or lacks a required column.
    """
    check_input_file(path, options)
    converter = RecordConverter(path, compute_file_digest(path), options, author_key)
    record_index = filtered_count = 0
    for record in read_records(path, options):
        try:
            result = record if isinstance(record, FilteredRecords) else converter.convert_record(record, record_index)
        except AmbiguousDateError as error:
            converter.date_order = find_date_order(path, options)
            if converter.date_order is None:
                raise UsageError(f"{path}: record {record_index}: {error}") from None
            result = converter.convert_record(record, record_index)
        if isinstance(result, FilteredRecords):
            record_index += result.count
            filtered_count += result.count
            continue
        if filtered_count:
            yield FilteredRecords(filtered_count)
        yield result
        record_index, filtered_count = record_index + 1, 0
    if filtered_count:
        yield FilteredRecords(filtered_count)
