"""Reading `manifest.json`, whose presence marks a run as finished."""

import json
from typing import Any

from beam_aao.runs import storage
from schemas.tables import SCHEMA_VERSION
from udfs.errors import UsageError

MANIFEST_NAME = "manifest.json"
STAGING_NAME = "_staging"
FORMAT_NAME = "beam-aao-run"
FORMAT_VERSION = 1


def read_manifest(directory: str) -> dict[str, Any]:
    """Return the manifest of the finished run in `directory`, a local or `gs://` path.

    Raises UsageError if the run is unfinished, is not a run of beam-aao, or was written by a newer version.
    """
    directory = storage.normalize_path(str(directory))
    path = f"{directory}/{MANIFEST_NAME}"
    if not storage.has_file(path):
        if storage.list_files(f"{directory}/{STAGING_NAME}"):
            raise UsageError(f"the run in {directory} is unfinished; repeat its `full` command to resume it")
        raise UsageError(f"{directory} has no {MANIFEST_NAME}; expected the --output directory of `full`")
    try:
        manifest = json.loads(storage.read_bytes(path))
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON") from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT_NAME:
        raise UsageError(f"{path} was not written by beam-aao")
    for key, supported_version in (("format_version", FORMAT_VERSION), ("schema_version", SCHEMA_VERSION)):
        version = manifest.get(key)
        if not isinstance(version, int) or version > supported_version:
            raise UsageError(f"{path} has {key} {version!r}, but at most {supported_version} is supported; upgrade")
    return manifest
