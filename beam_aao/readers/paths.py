"""Expansion of paths, glob patterns and directories to input files."""

import glob
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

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

type PathPredicate = Callable[[str], bool]


@dataclass(frozen=True)
class InputFile:
    """A file's absolute path or URL, its size in bytes and its modification time in Unix seconds."""

    path: str
    size: int
    modified_time: float


def is_remote(path: str) -> bool:
    return "://" in path


def describe_local_file(path: str) -> InputFile:
    if not os.path.isfile(path):
        raise UsageError(f"input {path} is not a regular file; it may be a broken link, or a pipe to save first")
    status = os.stat(path)
    return InputFile(os.path.abspath(path), status.st_size, status.st_mtime)


def resolve_links(path: str) -> str:
    return path if is_remote(path) else os.path.realpath(path)


def is_inside(path: str, directory: str) -> bool:
    return resolve_links(path).startswith(os.path.join(resolve_links(directory), ""))


def select_data_paths(directory: str, paths: set[str], is_excluded: PathPredicate) -> list[str]:
    """Return those of a directory's `paths` that hold posts, and log the names of the others."""
    selected, skipped_names = [], []
    for path in sorted(paths):
        parent, name = os.path.split(path)
        parts = path.removeprefix(directory).replace(os.sep, "/").split("/")
        is_metadata = name in CONVOKIT_METADATA_FILES and any(
            os.path.join(parent, utterance_name) in paths for utterance_name in CONVOKIT_UTTERANCE_FILES
        )
        is_ignored = is_metadata or any(part.startswith(IGNORED_PREFIXES) for part in parts)
        if is_ignored or is_excluded(path):
            continue
        if DATA_FILE_NAME.search(name):
            selected.append(path)
        else:
            skipped_names.append(name)
    if skipped_names:
        message = "%s: skipped %d file(s) without a known extension, such as %r; list a file in --input to read it"
        logger.warning(message, directory, len(skipped_names), skipped_names[0])
    return selected


def walk_directory(directory: str, visited_directories: set[str]) -> Iterator[str]:
    """Yield the files below `directory`. Unlike glob, raise for an unreadable directory and follow no link twice."""
    if (real_path := os.path.realpath(directory)) in visited_directories:
        return
    visited_directories.add(real_path)
    for name in sorted(os.listdir(directory)):
        if not name.startswith(IGNORED_PREFIXES):
            path = os.path.join(directory, name)
            yield from walk_directory(path, visited_directories) if os.path.isdir(path) else [path]


def expand_pattern(pattern: str) -> list[str]:
    """Return the paths that `pattern` matches. Its longest existing prefix is literal, as in "data [2024]/*.csv"."""
    path = Path(pattern)
    if os.path.exists(pattern):
        return [pattern]
    root = next((parent for parent in path.parents if parent.is_dir()), None)
    if root is None or not pattern:
        return []
    return [str(root / name) for name in glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)]


def match_local_files(pattern: str, is_excluded: PathPredicate) -> list[InputFile]:
    pattern = os.path.expanduser(pattern)
    paths = []
    for path in expand_pattern(pattern):
        if os.path.isdir(path):
            directory = os.path.abspath(path)
            paths += select_data_paths(directory, set(walk_directory(directory, set())), is_excluded)
        elif path == pattern or not (is_excluded(path) or os.path.basename(path).startswith("~$")):
            paths.append(path)
    return list(map(describe_local_file, paths))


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


def match_remote_files(pattern: str, is_excluded: PathPredicate) -> list[InputFile]:
    if not pattern.endswith("/") and (files := list_remote_files(pattern)):
        return [file for file in files if file.path == pattern or not is_excluded(file.path)]
    directory = pattern.rstrip("/")
    files_by_path = {file.path: file for file in list_remote_files(f"{directory}/**")}
    return [files_by_path[path] for path in select_data_paths(directory, set(files_by_path), is_excluded)]


def resolve_input_files(
    patterns: Iterable[str | os.PathLike[str]], is_excluded: PathPredicate = lambda _: False
) -> list[InputFile]:
    """Return the files that `patterns` name, each once, in the order of the patterns and then by path.

    Globs and directories do not match a path for which `is_excluded` is true. Every pattern must match a file.
    """
    files: dict[str, InputFile] = {}
    for pattern in map(str, patterns):
        matches = (match_remote_files if is_remote(pattern) else match_local_files)(pattern, is_excluded)
        if not matches:
            raise UsageError(f"no input file matches {pattern}")
        for file in sorted(matches, key=lambda match: match.path):
            files.setdefault(resolve_links(file.path), file)
    return list(files.values())
