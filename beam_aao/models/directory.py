"""The model directory format (docs/training.md). Nothing here needs a runtime."""

import json
from pathlib import Path
from typing import Any

from udfs.errors import UsageError

FORMAT_NAME, FORMAT_VERSION = "beam-aao-model", 1
DEFAULT_MODEL_DIRECTORY = Path(__file__).resolve().parents[1] / "default_model"
CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE = "model.json", "tokenizer.json", "weights.safetensors"
ENCODER_GRAPH_FILE, HEADS_GRAPH_FILE = "encoder.onnx", "heads.onnx"
# The subdirectories of a two-model directory, each a model directory itself.
COMPONENTS = ("segments", "spans")


def is_model_directory(path: str | Path) -> bool:
    return (Path(path) / CONFIG_FILE).is_file()


def read_model_config(model_directory: str | Path | None = None) -> dict[str, Any]:
    """Return the directory's configuration. Raise UsageError if it is not a model that this version can load."""
    directory = Path(model_directory or DEFAULT_MODEL_DIRECTORY)
    try:
        config = json.loads((directory / CONFIG_FILE).read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"{directory} is not a model directory: cannot read {CONFIG_FILE}") from error
    if not isinstance(config, dict) or config.get("format") != FORMAT_NAME:
        raise UsageError(f"{directory} is not a model directory: {CONFIG_FILE} has no format {FORMAT_NAME!r}")
    if config["format_version"] > FORMAT_VERSION:
        raise UsageError(
            f"{directory} has model format version {config['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade beam-aao"
        )
    for name, size in config["file_sizes"].items():
        if not (directory / name).is_file() or (directory / name).stat().st_size != size:
            raise UsageError(f"{directory} is incomplete: {name} is missing or does not have {size} bytes")
    return config
