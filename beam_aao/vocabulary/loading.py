"""Opening of an index directory, and the cache of the default index."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from beam_aao.vocabulary import building, published
from beam_aao.vocabulary.building import CONFIG_FILE, FORMAT_VERSION, INDEX_FILES
from beam_aao.vocabulary.database import DatabaseIndex
from schemas.labels import PRESETS
from udfs.concepts import cues, normalization
from udfs.concepts.cascade import ConceptCascade
from udfs.concepts.linker import ConceptLinker
from udfs.errors import UsageError

CACHE_VARIABLE = "BEAM_AAO_CACHE"


def hash_default_sources() -> str:
    """Return a hash of the code and data that the default index is built from."""
    digest = hashlib.sha256()
    package_paths = [path for path in Path(__file__).parent.rglob("*.*") if "__pycache__" not in path.parts]
    for path in [*sorted(package_paths), Path(normalization.__file__), Path(cues.__file__)]:
        digest.update(path.read_bytes())
    digest.update(str([published.get_data_path(name).stat().st_size for name in published.DATA_FILES]).encode())
    return digest.hexdigest()[:16]


def prepare_default_index() -> Path:
    """Return the directory of the default index. The first process builds it while the others wait for its lock."""
    cache_directory = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_path("beam-aao"))
    directory = cache_directory / f"vocabulary-{hash_default_sources()}"
    if not is_valid_index(directory):
        try:
            cache_directory.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(cache_directory / "vocabulary.lock"):
                if not is_valid_index(directory):
                    building.write_index(building.collect_terms(), directory)
        except OSError as error:
            raise UsageError(
                f"cannot write the default vocabulary to {cache_directory} ({error.strerror}); "
                f"set {CACHE_VARIABLE} to a writable directory"
            ) from error
    return directory


def is_valid_index(directory: Path) -> bool:
    try:
        read_vocabulary_config(directory)
    except UsageError:
        return False
    return True


def read_vocabulary_config(vocabulary_directory: str | Path | None = None) -> dict[str, Any]:
    """Validate an index, by default the cached one, and return its configuration."""
    directory = prepare_default_index() if vocabulary_directory is None else Path(vocabulary_directory)
    try:
        config = json.loads((directory / CONFIG_FILE).read_bytes())
        is_newer = config["format_version"] > FORMAT_VERSION
        expected_sizes = {} if is_newer else {name: config["file_sizes"][name] for name in INDEX_FILES}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(
            f"vocabulary {directory} has no valid {CONFIG_FILE}; create it with the build_vocabulary command"
        ) from error
    if is_newer:
        raise UsageError(
            f"vocabulary {directory} has format version {config['format_version']}, "
            f"but this version of beam-aao reads up to {FORMAT_VERSION}; upgrade beam-aao"
        )
    for name, expected_size in expected_sizes.items():
        if not (directory / name).is_file() or (directory / name).stat().st_size != expected_size:
            raise UsageError(f"vocabulary {directory} is damaged: {name} is missing or is not {expected_size} bytes")
    return config


def load_linker(
    vocabulary_directory: str | Path | None = None, preset: str = "default", device: str = "cpu"
) -> ConceptLinker:
    if preset not in PRESETS:
        raise UsageError(f"unknown preset {preset!r}; expected one of {', '.join(PRESETS)}")
    directory = prepare_default_index() if vocabulary_directory is None else Path(vocabulary_directory)
    read_vocabulary_config(directory)
    return ConceptLinker(ConceptCascade(DatabaseIndex(directory, device), building.read_normalizer(directory), preset))
