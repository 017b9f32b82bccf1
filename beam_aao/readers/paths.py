"""Expansion of paths, glob patterns and directories to input files."""

import glob
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from udfs.errors import UsageError

DATA_FILE_NAME = re.compile(
    r"\.(?:jsonl?|ndjson|[ct]sv|tab|xls[xmb]?|ods|parquet|pq|gz|bz2|xz|zst|zstd)\Z"
    r"|\AR[CS]_[\w-]+\Z|_(?:comments|submissions)\Z",
    re.IGNORECASE,
)
# Hidden files and directories, macOS archive metadata, Excel's lock files and Spark's marker.
IGNORED_PREFIXES = (".", "__MACOSX", "~$", "_SUCCESS")
CONVOKIT_UTTERANCE_FILES = ("utterances.jsonl", "utterances.json")
CONVOKIT_METADATA_FILES = ("conversations.json", "corpus.json", "index.json", "speakers.json", "users.json")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class InputFile:
    """A file's absolute path or URL, its size in bytes and its modification time in Unix seconds."""

    path: str
    size: int
    modified_time: float


def is_remote(path: str) -> bool:
    return "://" in path


def describe_local_file(path: str) -> InputFile:
    status = os.stat(path)
    return InputFile(os.path.abspath(path), status.st_size, status.st_mtime)


def is_inside(path: str, directory: str | None) -> bool:
    if directory is None:
        return False
    if not is_remote(path) and not is_remote(directory):
        path, directory = os.path.realpath(path), os.path.realpath(directory)
    return path.startswith(os.path.join(directory, ""))


def select_data_files(directory: str, files: list[InputFile], excluded_directory: str | None) -> list[InputFile]:
    """Return those of a directory's `files` that hold posts, and log the names of the others."""
    paths = {file.path for file in files}
    selected, skipped_names = [], []
    for file in files:
        parent, name = os.path.split(file.path)
        parts = file.path.removeprefix(directory).replace(os.sep, "/").split("/")
        is_metadata = name in CONVOKIT_METADATA_FILES and any(
            os.path.join(parent, utterance_name) in paths for utterance_name in CONVOKIT_UTTERANCE_FILES
        )
        is_ignored = is_metadata or any(part.startswith(IGNORED_PREFIXES) for part in parts)
        if is_ignored or is_inside(file.path, excluded_directory):
            continue
        if DATA_FILE_NAME.search(name):
            selected.append(file)
        else:
            skipped_names.append(name)
    if skipped_names:
        message = "%s: skipped %d file(s) without a known extension, such as %r; list a file in --input to read it"
        logger.warning(message, directory, len(skipped_names), skipped_names[0])
    return selected


def match_local_files(pattern: str, excluded_directory: str | None) -> list[InputFile]:
    pattern = os.path.expanduser(pattern)
    files = []
    for path in [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True):
        if os.path.isdir(path):
            members = glob.glob(os.path.join(glob.escape(path), "**"), recursive=True)
            member_files = [describe_local_file(member) for member in members if not os.path.isdir(member)]
            files += select_data_files(os.path.abspath(path), member_files, excluded_directory)
        elif not os.path.isfile(path):
            raise UsageError(f"input {path} is not a regular file; save a pipe's content to a file first")
        elif path == pattern or not (is_inside(path, excluded_directory) or os.path.basename(path).startswith("~$")):
            files.append(describe_local_file(path))
    return files


def list_remote_files(pattern: str) -> list[InputFile]:
    from apache_beam.io.filesystem import BeamIOError
    from apache_beam.io.filesystems import FileSystems

    try:
        matches = FileSystems.match([pattern])[0].metadata_list
    except (BeamIOError, ValueError) as error:
        raise UsageError(f"cannot list input {pattern}: {' '.join(str(error).split())}") from None
    return [
        InputFile(match.path, match.size_in_bytes, match.last_updated_in_seconds)
        for match in matches
        if not match.path.endswith("/")
    ]


def match_remote_files(pattern: str, excluded_directory: str | None) -> list[InputFile]:
    if not pattern.endswith("/") and (files := list_remote_files(pattern)):
        return [file for file in files if file.path == pattern or not is_inside(file.path, excluded_directory)]
    directory = pattern.rstrip("/")
    return select_data_files(directory, list_remote_files(f"{directory}/**"), excluded_directory)


def resolve_input_files(
    patterns: Iterable[str | os.PathLike[str]], excluded_directory: str | os.PathLike[str] | None = None
) -> list[InputFile]:
    """Return the files that `patterns` name, each once, in the order of the patterns and then by path.

    Globs and directories do not match files in `excluded_directory`. Every pattern must match a file.
    """
    excluded_path = os.fspath(excluded_directory) if excluded_directory else None
    files: dict[str, InputFile] = {}
    for pattern in map(str, patterns):
        matches = (match_remote_files if is_remote(pattern) else match_local_files)(pattern, excluded_path)
        if not matches:
            raise UsageError(f"no input file matches {pattern}")
        for file in sorted(matches, key=lambda match: match.path):
            files.setdefault(file.path if is_remote(file.path) else os.path.realpath(file.path), file)
    return list(files.values())
