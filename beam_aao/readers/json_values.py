"""Streaming parsers for JSON Lines and for JSON documents."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import IO

from beam_aao.readers.streams import describe_encoding_error, get_codec_name, open_text
from udfs.errors import UsageError
from udfs.records.limits import (
    MAX_NESTING_DEPTH,
    MAX_RECORD_SIZE,
    RecordError,
    check_nesting_depth,
    create_nesting_error,
    create_size_error,
)
from udfs.records.results import FilteredRecords

BLOCK_SIZE = 2**17  # the prefilter's arrays for larger blocks cost page faults
# Unlike faster parsers, this one accepts NaN, lone surrogates and raw tabs, all of which real exports contain.
DECODER = json.JSONDecoder(strict=False)
# White space, byte-order marks of concatenated files, record separators, NUL padding and commas between values.
PADDING = " \t\r\n\ufeff\x00\x1a\x1e,"
PADDING_RUN = re.compile(f"[{PADDING}]*")

type LineSelector = Callable[[bytes], Iterator[bytes | FilteredRecords]]


def check_value(value: object, source: str) -> object:
    """Return `value`, or a RecordError if it is nested too deeply."""
    try:
        if source.count("{") + source.count("[") > MAX_NESTING_DEPTH:
            check_nesting_depth(value)
    except RecordError as error:
        return error
    return value


def parse_line(line: bytes) -> Iterator[object]:
    """Yield a line's values, or a RecordError. Concatenated files can put two values on one line."""
    try:
        text = line.decode().strip(PADDING)
    except UnicodeDecodeError:
        yield RecordError("invalid_encoding", describe_encoding_error("utf-8"), line.decode(errors="replace"))
        return
    values, offset = [], 0
    try:
        while offset < len(text):
            value, end = DECODER.raw_decode(text, offset)
            values.append(check_value(value, text[offset:end]))
            offset = skip_padding(text, end)
    except RecursionError:
        yield create_nesting_error()
    except ValueError as error:
        yield RecordError("invalid_json", f"invalid JSON: {error}", text)
    else:
        yield from values


def skip_padding(text: str, offset: int) -> int:
    match = PADDING_RUN.match(text, offset)
    return match.end() if match else offset


def read_line_blocks(read_bytes: Callable[[int], bytes]) -> Iterator[bytes | RecordError]:
    """Yield blocks of whole lines, and a RecordError for each line past the size limit."""
    parts: list[bytes | memoryview] = []
    line_size = 0
    while block := read_bytes(BLOCK_SIZE):
        line_end = b"\n" if b"\n" in block else b"\r"
        end = block.rfind(line_end) + 1
        if not end:
            line_size += len(block)
            if line_size <= MAX_RECORD_SIZE:
                parts.append(block)
            continue
        start = block.find(line_end)
        if line_size + start > MAX_RECORD_SIZE:
            yield create_size_error()
            yield block[start:end]
        else:
            yield b"".join([*parts, memoryview(block)[:end]])
        parts, line_size = [block[end:]], len(block) - end
    yield b"".join(parts) if line_size <= MAX_RECORD_SIZE else create_size_error()


def read_json_lines(stream: IO[bytes], encoding: str, select_lines: LineSelector | None) -> Iterator[object]:
    """Yield each line's value or RecordError, and FilteredRecords for lines that `select_lines` excludes."""
    is_utf_8 = get_codec_name(encoding) == "utf-8-sig"
    read_bytes = stream.read if is_utf_8 else codecs.EncodedFile(stream, "utf-8", encoding).read
    for block in read_line_blocks(read_bytes):
        if isinstance(block, RecordError):
            yield block
            continue
        for line in select_lines(block) if select_lines else block.splitlines():
            if isinstance(line, FilteredRecords):
                yield line
            else:
                yield from parse_line(line)


def read_json_document(stream: IO[bytes], encoding: str, path: str) -> Iterator[object]:
    """Yield the elements of top-level arrays and any other top-level values, holding one at a time."""
    text_stream = open_text(stream, encoding)
    buffer, offset, line_count = "", 0, 0
    is_in_array = is_exhausted = False
    while (offset := skip_padding(buffer, offset)) < len(buffer) or not is_exhausted:
        if buffer.startswith("]" if is_in_array else "[", offset):
            is_in_array, offset = not is_in_array, offset + 1
            continue
        try:
            value, end = DECODER.raw_decode(buffer, offset)
            if end < len(buffer) or is_exhausted:  # a number may continue in the next block
                yield check_value(value, buffer[offset:end])
                offset = end
                continue
        except RecursionError:
            raise UsageError(f"{path}: {create_nesting_error()}") from None
        except json.JSONDecodeError as error:
            is_incomplete = error.msg.startswith("Unterminated") or error.pos > len(buffer) - 16
            if is_exhausted or not is_incomplete:
                raise UsageError(f"{path}: invalid JSON in line {line_count + error.lineno}: {error.msg}") from None
        except ValueError as error:
            raise UsageError(f"{path}: invalid JSON: {error}") from None
        pending_size = len(buffer) - offset
        if pending_size > MAX_RECORD_SIZE:
            raise UsageError(f"{path}: {create_size_error()}; save the posts as JSON Lines or as a top-level array")
        line_count += buffer.count("\n", 0, offset)
        block = text_stream.read(min(max(BLOCK_SIZE, pending_size), MAX_RECORD_SIZE + 1 - pending_size))
        buffer, offset, is_exhausted = buffer[offset:] + block, 0, not block
    if is_in_array:
        raise UsageError(f"{path}: the JSON array is not closed; the file is truncated")
