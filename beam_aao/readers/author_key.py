"""The secret key behind `author_hash`."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from beam_aao.runs import storage
from udfs.errors import UsageError

MIN_KEY_SIZE = 16


def get_default_key_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "beam-aao" / "author.key"


def create_key_file(key_path: str) -> None:
    """Write a random key. Only its owner can read a local file, and of several concurrent processes the first wins."""
    if storage.is_cloud_path(key_path):
        storage.write_bytes(key_path, f"{secrets.token_hex(32)}\n".encode())
        return
    path = Path(key_path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as temporary_file, suppress(FileExistsError):
        print(secrets.token_hex(32), file=temporary_file, flush=True)
        os.fsync(temporary_file.fileno())
        path.hardlink_to(temporary_file.name)


def resolve_key_path(path: str | Path | None) -> str:
    return storage.normalize_path(str(path or get_default_key_path()))


def hash_author_key(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:16]


def load_author_key(path: str | Path | None = None, expected_hash: str | None = None) -> bytes:
    """Return the key in `path`, by default the user's own.

    Without `expected_hash`, a missing file is created with a random key. With it, any other key is refused.
    """
    key_path = resolve_key_path(path)
    try:
        if expected_hash is None and not storage.has_file(key_path):
            create_key_file(key_path)
        key = storage.read_bytes(key_path).strip()
    except OSError as error:
        raise UsageError(f"cannot use the author key file {key_path}: {error.strerror or error}") from None
    if len(key) < MIN_KEY_SIZE:
        raise UsageError(f"the author key in {key_path} has {len(key)} bytes; expected at least {MIN_KEY_SIZE}")
    if expected_hash not in (None, hash_author_key(key)):
        raise UsageError(f"the author key in {key_path} is not the one that the run was launched with")
    return key
