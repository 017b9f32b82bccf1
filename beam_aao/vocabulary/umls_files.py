"""The rows of a UMLS table as it is distributed: plain, compressed, split into parts, or inside archives."""

import gzip
import itertools
import re
import string
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from udfs.errors import UsageError

ARCHIVE_SUFFIXES = (".zip", ".nlm")
CHUNK_SIZE = 1 << 20

type Part = Path | zipfile.Path


def list_files(release_path: Path) -> Iterator[Part]:
    for path in sorted(release_path.rglob("*")) if release_path.is_dir() else [release_path]:
        if path.suffix not in ARCHIVE_SUFFIXES:
            yield path
            continue
        try:
            archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile as error:
            raise UsageError(f"{path} is not a complete ZIP archive") from error
        yield from (zipfile.Path(archive, name) for name in archive.namelist())


def find_parts(release_path: Path, table: str) -> list[Part]:
    """Return the file of `table`, such as MRCONSO.RRF, or its parts in order. Unpacked files take precedence."""
    if not release_path.exists():
        raise UsageError(f"UMLS release {release_path} does not exist")
    pattern = re.compile(rf"{re.escape(table)}(?:\.(?!gz)([a-z]{{2}}))?(?:\.gz)?")
    files = [(match[1] or "", part) for part in list_files(release_path) if (match := pattern.fullmatch(part.name))]
    files = [(suffix, part) for suffix, part in files if isinstance(part, Path)] or files
    files = [(suffix, part) for suffix, part in files if part.name == table] or files
    files = [(suffix, part) for suffix, part in files if not suffix] or sorted(files, key=lambda file: file[0])
    if not files:
        raise UsageError(f"UMLS release {release_path} contains no {table}")
    if len({suffix for suffix, _ in files}) < len(files):
        raise UsageError(f"UMLS release {release_path} contains {table} more than once; name one META directory")
    for (suffix, _), letters in zip(files, itertools.product(string.ascii_lowercase, repeat=2), strict=False):
        if suffix not in ("", "".join(letters)):
            raise UsageError(f"UMLS release {release_path} lacks part {table}.{''.join(letters)}")
    return [part for _, part in files]


def read_chunks(part: Part) -> Iterator[bytes]:
    try:
        with part.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if part.name.endswith(".gz") else file
            while chunk := stream.read(CHUNK_SIZE):
                yield chunk
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{part} is truncated or damaged: {error}") from error


def read_rows(parts: Sequence[Part], field_count: int) -> Iterator[list[str]]:
    """Yield the fields of each row of the concatenated `parts`. A row may straddle two parts."""
    table, remainder, line_number = parts[0].name.partition(".")[0], b"", 0
    for chunk in itertools.chain(*map(read_chunks, parts), [b"\n"]):
        content, _, remainder = (remainder + chunk).rpartition(b"\n")
        if len(remainder) > CHUNK_SIZE:
            raise UsageError(f"{table}, line {line_number + 1}: the row is longer than {CHUNK_SIZE} bytes")
        try:
            lines = content.decode("utf-8-sig").split("\n") if content else []
        except UnicodeDecodeError as error:
            raise UsageError(f"{table} is not UTF-8 after line {line_number}") from error
        for line in lines:
            line_number += 1
            fields = line.split("|")
            if len(fields) == field_count + 1:
                yield fields
            elif line.strip():
                raise UsageError(
                    f"{table}, line {line_number}: expected {field_count} fields, found {len(fields) - 1}; "
                    "the file is damaged or its last part is missing"
                )
