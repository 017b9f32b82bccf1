"""Recognition of a file's format, and its flat records."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from beam_aao.readers.json_values import PADDING, LineSelector, parse_line, read_json_document, read_json_lines
from beam_aao.readers.streams import check_encoding_flag, get_codec_name, open_input, peek_bytes
from beam_aao.readers.tabular import WORKBOOK_MAGIC_NUMBERS, read_table_records
from udfs.errors import UsageError
from udfs.records.columns import REDDIT_COLUMNS, find_table_fault, get_column_names, get_layout, has_text_column
from udfs.records.filters import PostFilter
from udfs.records.limits import RecordError
from udfs.records.nesting import flatten_records, is_post
from udfs.records.options import ReadOptions
from udfs.records.results import FilteredRecords

EXTENSION = re.compile(r"\.(jsonl|ndjson|json|csv|tsv)(?:\.\w+)?\Z", re.IGNORECASE)
JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[\]{"]')
SUMMARY_LABEL = re.compile(r"(?:grand |sub-?)?totals?:?|sum|count|average|mean", re.IGNORECASE)
ENCODING_CHECK_SIZE = 4


def detect_text_format(head: str, path: str) -> str:
    """Return "table", "json" or "json_lines" for a text file that starts with `head`."""
    extension = match[1].lower() if (match := EXTENSION.search(path)) else ""
    first_line, _, other_lines = head.replace("\r", "\n").partition("\n")
    if not JSON_START.match(head) and "json" not in extension:
        return "table"
    is_continued = first_line.rstrip().endswith(("[", "{", ",", ":"))
    if head.startswith("[") and JSON_START.match(head):
        is_complete = first_line.rstrip().endswith("]") and bool(other_lines.strip())
        return "json_lines" if is_complete else "json"
    if extension in ("jsonl", "ndjson"):
        return "json" if first_line.strip() == "{" else "json_lines"
    return "json" if is_continued or (extension == "json" and not other_lines.strip()) else "json_lines"


def create_line_selector(head: str, options: ReadOptions) -> LineSelector | None:
    """Return the community prefilter, where the first lines show that each line is one post."""
    if not options.communities:
        return None
    from beam_aao.readers.prefilter import can_prefilter, select_lines

    communities = PostFilter(options).communities
    lines = head.encode().splitlines()[:-1]
    values = [value for line in islice(lines, 100) for value in parse_line(line) if isinstance(value, dict)]
    is_flat = all(is_post(value, options) and len(list(flatten_records(value, options))) == 1 for value in values)
    return partial(select_lines, communities) if values and is_flat and can_prefilter(communities) else None


def get_known_names(options: ReadOptions) -> frozenset[str]:
    return REDDIT_COLUMNS.union(chain.from_iterable(get_column_names(options).values()))


def is_summary_row(record: dict[str, Any], options: ReadOptions) -> bool:
    """Return whether a row without text is a row of totals or units, and not an empty post."""
    layout = get_layout(record, options)
    if any(layout.get_value(record, field) not in ("", None) for field in ("text", "selftext", "title")):
        return False
    has_empty_id = layout.get_value(record, "id") == ""
    return has_empty_id or any(SUMMARY_LABEL.fullmatch(str(cell)) for cell in islice(record.values(), 2))


def read_post_table(stream: IO[bytes], options: ReadOptions, path: str) -> Iterator[object]:
    find_fault = partial(find_table_fault, options=options)
    for _, line_number, record in read_table_records(
        stream, get_known_names(options), find_fault, options.encoding, path, partial(has_text_column, options=options)
    ):
        if isinstance(record, dict) and is_summary_row(record, options):
            yield RecordError("not_a_post", f"line {line_number} has neither a text nor a post's id", record)
        else:
            yield record


def read_records(path: str, options: ReadOptions) -> Iterator[object]:
    """Yield each record, a RecordError for each that cannot be parsed, and FilteredRecords for those not parsed."""
    with open_input(path, options.encoding) as stream:
        head_bytes = peek_bytes(stream)
        if head_bytes.startswith(b"PAR1"):
            from beam_aao.readers.parquet import read_parquet_rows

            for row in read_parquet_rows(stream, get_known_names(options), path):
                yield from flatten_records(row, options)
            return
        if head_bytes.startswith(WORKBOOK_MAGIC_NUMBERS):
            yield from read_post_table(stream, options, path)
            return
        codec_name = get_codec_name(options.encoding)
        codecs.getincrementaldecoder(codec_name)().decode(head_bytes[:ENCODING_CHECK_SIZE])
        head = head_bytes.decode(codec_name, errors="replace").lstrip(PADDING)
        if "\0" in head[:ENCODING_CHECK_SIZE]:
            raise UnicodeError
        check_encoding_flag(head_bytes, options.encoding, path)
        if head_bytes[257:262] == b"ustar":
            raise UsageError(f"{path}: this is a tar archive; extract it and pass its directory")
        match detect_text_format(head, path):
            case "table":
                yield from read_post_table(stream, options, path)
                return
            case "json":
                values = read_json_document(stream, options.encoding, path)
            case _:
                values = read_json_lines(stream, options.encoding, create_line_selector(head, options))
        for value in values:
            if isinstance(value, RecordError | FilteredRecords):
                yield value
            else:
                yield from flatten_records(value, options)
