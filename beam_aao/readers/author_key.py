"""The secret key behind `author_hash`."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from udfs.errors import UsageError

MIN_KEY_SIZE = 16


def get_default_key_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "beam-aao" / "author.key"


def create_key_file(path: Path) -> None:
    """Write a random key that only its owner can read. Of several concurrent processes, the first one wins."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as temporary_file, suppress(FileExistsError):
        print(secrets.token_hex(32), file=temporary_file, flush=True)
        os.fsync(temporary_file.fileno())
        path.hardlink_to(temporary_file.name)


def load_author_key(path: str | Path | None = None) -> bytes:
    """Return the key in `path`, by default the user's own. A missing file is created with a random key."""
    key_path = Path(path).expanduser() if path else get_default_key_path()
    try:
        if not key_path.exists():
            create_key_file(key_path)
        key = key_path.read_bytes().strip()
    except OSError as error:
        raise UsageError(f"cannot use the author key file {key_path}: {error.strerror}") from None
    if len(key) < MIN_KEY_SIZE:
        raise UsageError(f"the author key in {key_path} has {len(key)} bytes; expected at least {MIN_KEY_SIZE}")
    return key
