"""The main job as a function: texts in, Arrow tables out, with no pipeline."""

import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from beam_aao.models.annotator import Annotator
from beam_aao.models.directory import read_model_config
from beam_aao.models.loading import load_annotator, resolve_device
from beam_aao.vocabulary.loading import load_linker, read_vocabulary_config
from schemas.tables import TABLES
from udfs.concepts.linker import ConceptLinker
from udfs.errors import UsageError
from udfs.graphs.links import revise_annotation
from udfs.graphs.options import GraphOptions
from udfs.graphs.tables import build_tables
from udfs.graphs.threads import build_graphs_table, summarize_posts
from udfs.posts import Post
from udfs.records.conversion import create_post

# Small batches spread a few hundred texts over all cores; a GPU needs large ones.
MAX_BATCH_CHARACTERS = {"cpu": 16_000, "cuda": 500_000}
MIN_POST_CHARACTERS = 50  # what a shorter text counts as, which bounds the number of posts in a batch
LOAD_LOCK = threading.Lock()


@lru_cache(maxsize=2)
def load_cached_annotator(directory: str | Path | None, model_hash: str | None, device: str) -> Annotator:
    """`model_hash` is part of the cache key, so that a directory that was overwritten is loaded again."""
    return load_annotator(directory, device)


@lru_cache(maxsize=2)
def load_cached_linker(
    directory: str | Path | None, vocabulary_hash: str | None, preset: str, device: str
) -> ConceptLinker:
    """`vocabulary_hash` is part of the cache key, so that a directory that was overwritten is loaded again."""
    return load_linker(directory, preset, device)


def create_posts(texts: Iterable[str], ids: Iterable[object] | None) -> list[Post]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    post_ids = [str(post_id) for post_id in (range(len(texts)) if ids is None else ids)]
    if not len(texts) == len(post_ids) == len(set(post_ids)):
        raise UsageError(f"ids must hold one distinct id for each of the {len(texts)} texts")
    posts = []
    for index, (post_id, text) in enumerate(zip(post_ids, texts, strict=True)):
        if not isinstance(text, str):
            raise UsageError(f"texts[{index}] must be a string, not {type(text).__name__}")
        try:
            posts.append(create_post(post_id, text))
        except UsageError as error:
            raise UsageError(f"texts[{index}]: {error}") from error
    return posts


def split_batches(posts: Iterable[Post], max_characters: int) -> Iterator[list[Post]]:
    """Yield at least one batch, each of one post or of at most `max_characters`."""
    batch: list[Post] = []
    character_count = 0
    for post in posts:
        size = max(len(post.text), MIN_POST_CHARACTERS)
        if batch and character_count + size > max_characters:
            yield batch
            batch, character_count = [], 0
        batch.append(post)
        character_count += size
    yield batch


def analyze_texts(
    texts: Iterable[str],
    *,
    ids: Iterable[object] | None = None,
    model: str | Path | None = None,
    vocabulary: str | Path | None = None,
    device: str = "auto",
    preset: str = "default",
    proximity_links: bool = False,
    thread_count: int | None = None,
) -> dict[str, pa.Table]:
    """Analyse `texts`, and return the tables of the main job by name, with rows in the order of `texts`.

    Each text is a thread of one post. The model and the vocabulary stay loaded between calls.

    Args:
        texts: The texts, or a single text.
        ids: The `post_id` of each text; by default its index, as a string.
        model: A directory written by `train`; by default the bundled model.
        vocabulary: A directory written by `build_vocabulary`; by default the bundled vocabulary.
        device: `auto`, `cpu` or `cuda`.
        preset: `default`, or `paper` for the published link rules and matching thresholds.
        proximity_links: Whether to link each outcome that has no link to the nearest action.
        thread_count: The number of batches in progress at once; by default the number of cores, or 2 with a GPU.

    Raises:
        UsageError: An argument is invalid. An unusable text raises too, so `rejected_records` is always empty.
    """
    options, device = GraphOptions(preset, proximity_links), resolve_device(device)
    if thread_count is None:
        thread_count = os.process_cpu_count() if device == "cpu" else 2
    elif thread_count < 1:
        raise UsageError(f"thread_count must be at least 1, not {thread_count}")
    posts = create_posts(texts, ids)
    model_hash = None if model is None else read_model_config(model)["model_hash"]
    vocabulary_hash = None if vocabulary is None else read_vocabulary_config(vocabulary)["vocabulary_hash"]
    with LOAD_LOCK:
        annotator = load_cached_annotator(model, model_hash, device)
        linker = load_cached_linker(vocabulary, vocabulary_hash, preset, device)

    def analyze_batch(batch: list[Post]) -> dict[str, pa.Table]:
        predictions = annotator.annotate([post.analyzable_text for post in batch])
        annotations = [revise_annotation(post, item, options) for post, item in zip(batch, predictions, strict=True)]
        tables = build_tables(batch, annotations, linker.link_annotations(batch, annotations), options)
        return tables | {
            "graphs": build_graphs_table(summarize_posts(tables)),
            "rejected_records": TABLES["rejected_records"].arrow_schema.empty_table(),
        }

    with ThreadPoolExecutor(thread_count) as executor:
        results = list(executor.map(analyze_batch, split_batches(posts, MAX_BATCH_CHARACTERS[device])))
    return {name: pa.concat_tables(result[name] for result in results) for name in TABLES}
