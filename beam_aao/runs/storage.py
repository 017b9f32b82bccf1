"""File operations on local paths and on Cloud Storage (`gs://`) paths.

Beam's FileSystems is not used here: it cannot read a byte range without a 16 MB read-ahead, its local writes are
not atomic, and readers of a finished run must not import Beam.
"""

import functools
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from udfs.errors import UsageError

CLOUD_PREFIX = "gs://"


def is_cloud_path(path: str) -> bool:
    return path.startswith(CLOUD_PREFIX)


def normalize_path(path: str) -> str:
    """Return `path` without a trailing slash; a local path is made absolute, for workers in other directories."""
    if is_cloud_path(path):
        return path.rstrip("/")
    if not path or "://" in path:
        raise UsageError(f"unsupported path {path!r}; expected a local path or {CLOUD_PREFIX}BUCKET/PATH")
    return str(Path(path).expanduser().resolve())


@functools.cache
def get_cloud_client() -> Any:
    from google.cloud.storage import Client

    return Client(project=None)


@contextmanager
def open_blob(path: str) -> Iterator[Any]:
    """Yield the blob at `path`, translating the client's exceptions to FileNotFoundError and UsageError."""
    from google.api_core.exceptions import GoogleAPIError, NotFound
    from google.auth.exceptions import GoogleAuthError

    bucket_name, _, blob_name = path.removeprefix(CLOUD_PREFIX).partition("/")
    try:
        yield get_cloud_client().bucket(bucket_name).blob(blob_name)
    except NotFound as error:
        raise FileNotFoundError(f"{path} or its bucket does not exist") from error
    except (GoogleAPIError, GoogleAuthError) as error:
        raise UsageError(f"cannot access {path}: {' '.join(str(error).split())}") from error


def has_file(path: str) -> bool:
    if is_cloud_path(path):
        with open_blob(path) as blob:
            return bool(blob.exists())
    return os.path.isfile(path)


def read_bytes(path: str, start: int = 0, end: int | None = None) -> bytes:
    """Return the bytes of `path` in the half-open range from `start` to `end`, which must not be empty."""
    if is_cloud_path(path):
        with open_blob(path) as blob:
            return bytes(blob.download_as_bytes(start=start or None, end=None if end is None else end - 1))
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(None if end is None else end - start)


def write_bytes(path: str, content: bytes) -> None:
    """Create or replace `path` atomically and durably, creating its parent directories."""
    if is_cloud_path(path):
        with open_blob(path) as blob:
            blob.upload_from_string(content, content_type="application/octet-stream")
        return
    # Parquet readers ignore names that start with a dot, so a temporary file left by a kill is never read.
    temporary_path = Path(path).with_name(f".{Path(path).name}.{uuid.uuid4().hex}.tmp")
    try:
        temporary_path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        if temporary_path.exists():
            temporary_path.unlink()
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def list_files(directory: str) -> list[str]:
    """Return the sorted paths of all files below `directory`, relative to it; none if it does not exist."""
    if is_cloud_path(directory):
        with open_blob(f"{directory}/") as prefix:
            names = [blob.name.removeprefix(prefix.name) for blob in prefix.bucket.list_blobs(prefix=prefix.name)]
        return sorted(name for name in names if name and not name.endswith("/"))
    return sorted(
        (parent / name).relative_to(directory).as_posix()
        for parent, _, names in Path(directory).walk()
        for name in names
    )


def delete_file(path: str) -> None:
    """Delete `path` if it exists."""
    try:
        if is_cloud_path(path):
            with open_blob(path) as blob:
                blob.delete()
        else:
            os.remove(path)
    except FileNotFoundError:
        pass


def delete_directory(directory: str) -> None:
    """Delete `directory` and its contents if it exists."""
    if is_cloud_path(directory):
        for name in list_files(directory):
            delete_file(f"{directory}/{name}")
    elif os.path.isdir(directory):
        shutil.rmtree(directory)


@functools.cache
def download_directory(directory: str) -> tempfile.TemporaryDirectory[str]:
    """Copy `directory` once a process. The cache keeps the copy until the process exits."""
    names = list_files(directory)
    if not names:
        raise UsageError(f"{directory} has no files")
    local_directory = tempfile.TemporaryDirectory(prefix="beam-aao-")
    for name in names:
        if ".." in name.split("/"):
            raise UsageError(f"{directory} has an object named {name!r}, which is outside the directory")
        write_bytes(f"{local_directory.name}/{name}", read_bytes(f"{directory}/{name}"))
    return local_directory


def localize_directory(directory: str | None) -> str | None:
    """Return a local path with the contents of `directory`, downloading it if it is in Cloud Storage."""
    return download_directory(directory.rstrip("/")).name if directory and is_cloud_path(directory) else directory
