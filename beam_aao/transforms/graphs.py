"""Posts to narrative graphs, as transforms for the main job and for other pipelines."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import apache_beam as beam

from beam_aao.analysis import MAX_BATCH_CHARACTERS, MIN_POST_CHARACTERS
from beam_aao.runs.settings import AnalysisSettings
from beam_aao.transforms.batches import PostBatch
from beam_aao.transforms.inference import ConceptHandler, NarrativeHandler
from schemas.tables import GRAPHS, REJECTED_RECORDS, TABLES
from udfs.errors import UsageError
from udfs.graphs.options import GraphOptions
from udfs.graphs.tables import build_tables
from udfs.graphs.threads import ThreadSummary, format_summary, merge_summaries, summarize_posts
from udfs.posts import Post
from udfs.records.conversion import create_post

POST_TABLE_NAMES = tuple(name for name in TABLES if name not in (GRAPHS.name, REJECTED_RECORDS.name))
SUMMARIES_TAG = "summaries"


def add_tables(batch: PostBatch, options: GraphOptions) -> PostBatch:
    tables = build_tables(batch.posts, batch.annotations, batch.concept_links, options)
    return PostBatch([], batch.context, tables=tables)


class AnalyzeBatches(beam.PTransform):
    """Batches of posts to batches of tables. A failure of either model fails the bundle: no row is ever skipped."""

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__()
        self.settings = settings

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return (
            batches
            | "TagAndClassify" >> NarrativeHandler(self.settings).create_transform()
            | "LinkConcepts" >> ConceptHandler(self.settings).create_transform()
            | "BuildTables" >> beam.Map(add_tables, self.settings.graph_options)
        )


def convert_element(element: Any) -> Post:
    match element:
        case Post():
            return element
        case (str() | int() as post_id, str(text)):
            return create_post(str(post_id), text)
        case Mapping() if isinstance(element.get("id"), str | int) and isinstance(element.get("text"), str):
            post = create_post(str(element["id"]), element["text"])
            names = ("thread_id", "parent_id", "community")
            fields: dict[str, Any] = {name: str(element[name]) for name in names if element.get(name) is not None}
            return replace(post, **fields)
    raise UsageError(f"expected an (id, text) pair or a dict with `id` and `text`, not this {type(element).__name__}")


def measure_post(post: Post) -> int:
    return max(len(post.text), MIN_POST_CHARACTERS)


def create_batch(posts: list[Post]) -> PostBatch:
    if len({post.post_id for post in posts}) < len(posts):
        raise UsageError("the elements of BuildNarrativeGraphs must have distinct ids")
    return PostBatch(posts)


def emit_rows(batch: PostBatch) -> Iterator[Any]:
    for name in POST_TABLE_NAMES:
        for row in batch.tables[name].to_pylist():
            yield beam.TaggedOutput(name, row)
    for summary in summarize_posts(batch.tables):
        yield beam.TaggedOutput(SUMMARIES_TAG, (summary.thread_id, summary))


class BuildNarrativeGraphs(beam.PTransform):
    """Posts to a dict of PCollections of rows, by table name: all tables but `rejected_records`.

    An element is an `(id, text)` pair, or a dict with `id` and `text` and optionally `thread_id`, `parent_id` and
    `community`. Ids must be distinct. A row is a dict, equal to the row that `analyze_texts` gives.

    Args:
        model: A directory written by `train`, on the workers or in Cloud Storage; by default the bundled model.
        vocabulary: A directory written by `build_vocabulary`, likewise; by default the bundled vocabulary.
        device: `auto`, `cpu`, or `cuda`, with which the workers of a machine share one model copy for each GPU.
        preset: `default`, or `paper` for the published link rules and matching thresholds.
        proximity_links: Whether to link each outcome that has no link to the nearest action.
        accelerator: The `accelerator` resource hint of the two inference steps.
    """

    def __init__(
        self,
        *,
        model: str | Path | None = None,
        vocabulary: str | Path | None = None,
        device: str = "auto",
        preset: str = "default",
        proximity_links: bool = False,
        accelerator: str | None = None,
    ) -> None:
        super().__init__()
        self.settings = AnalysisSettings(
            model_directory=None if model is None else str(model),
            vocabulary_directory=None if vocabulary is None else str(vocabulary),
            device=device,
            graph_options=GraphOptions(preset, proximity_links),
            accelerator=accelerator,
        )

    def expand(self, elements: beam.PCollection) -> Any:
        batch_size = MAX_BATCH_CHARACTERS["cuda" if self.settings.device == "cuda" else "cpu"]
        outputs = (
            elements
            | "CreatePosts" >> beam.Map(convert_element)
            | beam.BatchElements(batch_size, batch_size, element_size_fn=measure_post)
            | "CreateBatches" >> beam.Map(create_batch)
            | AnalyzeBatches(self.settings)
            | "EmitRows" >> beam.FlatMap(emit_rows).with_outputs(*POST_TABLE_NAMES, SUMMARIES_TAG)
        )
        graphs = (
            outputs[SUMMARIES_TAG]
            | "MergeThreads" >> beam.CombinePerKey(merge_summaries).with_input_types(tuple[str, ThreadSummary])
            | "FormatThreads" >> beam.MapTuple(lambda _, summary: format_summary(summary))
        )
        return {name: outputs[name] for name in POST_TABLE_NAMES} | {GRAPHS.name: graphs}
