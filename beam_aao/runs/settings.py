"""Everything that determines a run's tables, checked before launch and sent to the workers."""

import dataclasses
import hashlib
import importlib.metadata
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from beam_aao.readers.inputs import InputFile
from schemas.tables import SCHEMA_VERSION
from udfs.graphs.options import GraphOptions
from udfs.records.options import ReadOptions

# The sample is named, not located, in a run's settings: each worker reads the copy in its own installation.
SAMPLE_NAME = "<bundled sample>"
SAMPLE_PATH = Path(__file__).parents[1] / "sample" / "posts.jsonl"


@dataclass(frozen=True)
class AnalysisSettings:
    """The settings of the two inference steps. A directory of None selects the default that ships in the package.

    Where a hash is given, a worker refuses a model or vocabulary that has another.
    """

    model_directory: str | None = None
    vocabulary_directory: str | None = None
    device: str = "auto"
    graph_options: GraphOptions = field(default_factory=GraphOptions)
    model_hash: str | None = None
    vocabulary_hash: str | None = None
    accelerator: str | None = None


@dataclass(frozen=True)
class RunSettings:
    output_directory: str
    input_files: tuple[InputFile, ...]
    read_options: ReadOptions
    max_posts: int | None
    author_key_path: str  # workers read the key themselves, because these settings are part of the job graph
    author_key_hash: str
    analysis: AnalysisSettings
    model_config: dict[str, Any]
    vocabulary_config: dict[str, Any]

    @cached_property
    def description(self) -> dict[str, Any]:
        """The settings as the manifest records them. Shards are reused only between runs with equal descriptions."""
        options = {
            **dataclasses.asdict(self.read_options),
            **dataclasses.asdict(self.analysis.graph_options),
            "max_posts": self.max_posts,
            "device": self.analysis.device,
        }
        description = {
            "package_version": importlib.metadata.version("beam-aao"),
            "schema_version": SCHEMA_VERSION,
            "inputs": [
                {"path": file.path, "size": file.size, "modified_time": file.modified_time} for file in self.input_files
            ],
            "options": options,
            "model": {key: self.model_config.get(key) for key in ("format_version", "model_hash", "metrics")},
            "vocabulary": {key: self.vocabulary_config.get(key) for key in ("format_version", "vocabulary_hash")},
            "author_key_hash": self.author_key_hash,
        }
        return dict(json.loads(json.dumps(description)))  # as it is read back: tuples become lists

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.description, sort_keys=True).encode()).hexdigest()[:12]

    def find_differences(self, description: dict[str, Any]) -> list[str]:
        """Return the keys whose values differ in `description`, which may be a manifest."""
        return [key for key, value in self.description.items() if description.get(key) != value]
