"""The element type of the analysis steps."""

import pickle
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import pyarrow as pa

from udfs.annotations import Annotation
from udfs.concept_links import ConceptLink
from udfs.posts import Post


@dataclass(frozen=True)
class PostBatch:
    """Posts, and the results of the steps that they have passed. `context` is carried from source to sink unread."""

    posts: list[Post]
    context: Any = None
    annotations: list[Annotation] = field(default_factory=list)
    concept_links: list[list[ConceptLink]] = field(default_factory=list)
    tables: dict[str, pa.Table] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.posts)

    @property
    def character_count(self) -> int:
        return sum(len(post.text) for post in self.posts)


class PostBatchCoder(beam.coders.Coder):
    """Pickles a batch where a runner separates two steps. Beam's default would also pickle it to sample its size."""

    def encode(self, batch: PostBatch) -> bytes:
        return pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)

    def decode(self, encoded: bytes) -> PostBatch:
        return pickle.loads(encoded)

    def estimate_size(self, batch: PostBatch) -> int:
        return batch.character_count

    def to_type_hint(self) -> type:
        return PostBatch


beam.coders.registry.register_coder(PostBatch, PostBatchCoder)
