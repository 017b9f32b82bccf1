"""Arrow tables from a batch of annotated posts."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

import pyarrow as pa

from schemas import tables
from schemas.labels import SEGMENT_LABELS, SPAN_LABELS, SPAN_TYPES
from udfs.annotations import Annotation
from udfs.concept_links import ConceptLink
from udfs.graphs.options import GraphOptions
from udfs.graphs.post_graph import PostGraphBuilder
from udfs.graphs.rows import BatchRows, EdgeRow, MeasurementRow, NodeRow, SegmentRow, TripletRow
from udfs.posts import Post

type Columns = dict[str, Any]  # a sequence of Python values or an Arrow array for each column name

SCHEMAS = {name: table.arrow_schema for name, table in tables.TABLES.items()}
CONCEPT_COLUMNS = [field.name for field in fields(ConceptLink)]
POST_COLUMNS = [field.name for field in fields(Post) if field.name in SCHEMAS["posts"].names]
SPAN_COLUMNS = [column.name for column in tables.SPAN_COLUMNS]
POST_KEYS = ["thread_id", "post_id"]
POST_CONTEXT = [column.name for column in tables.POST_CONTEXT]


def transpose_rows(rows: Sequence[tuple[Any, ...]], names: Sequence[str]) -> Columns:
    return dict(zip(names, zip(*rows, strict=True), strict=True)) if rows else dict.fromkeys(names, ())


def transpose_attributes(items: Sequence[object], names: Sequence[str]) -> Columns:
    return transpose_rows(list(map(attrgetter(*names), items)), names)


def transpose_mappings(items: Sequence[Mapping[str, Any]], keys: Mapping[str, object], suffix: str = "") -> Columns:
    return {key + suffix: [item.get(key) for item in items] for key in keys}


def take_columns(table: pa.Table, names: Sequence[str], rows: Sequence[int | None], prefix: str = "") -> Columns:
    """Return the columns `names` of `table` at the indices `rows`, null where the index is None."""
    selection = table.select(names).take(pa.array(rows, pa.int32()))
    return {prefix + name: column for name, column in zip(names, selection.columns, strict=True)}


def create_table(name: str, columns: Columns) -> pa.Table:
    return pa.Table.from_pydict(columns, schema=SCHEMAS[name])


def build_segments_table(rows: Sequence[SegmentRow], posts: pa.Table) -> pa.Table:
    columns = transpose_rows(rows, SegmentRow._fields)
    columns |= take_columns(posts, ["post_id"], columns["post_row"])
    columns |= transpose_mappings(columns["labels"], SEGMENT_LABELS)
    return create_table("segments", columns | transpose_mappings(columns["scores"], SEGMENT_LABELS, "_score"))


def build_nodes_table(rows: Sequence[NodeRow], posts: pa.Table, segments: pa.Table) -> pa.Table:
    columns = transpose_rows(rows, NodeRow._fields)
    columns |= take_columns(posts, POST_KEYS, columns["post_row"])
    columns |= take_columns(segments, list(SEGMENT_LABELS), columns["segment_row"])
    columns |= transpose_mappings(columns["labels"], SPAN_LABELS)
    return create_table("nodes", columns | transpose_attributes(columns["concept"], CONCEPT_COLUMNS))


def build_edges_table(rows: Sequence[EdgeRow], posts: pa.Table) -> pa.Table:
    columns = transpose_rows(rows, EdgeRow._fields)
    return create_table("edges", columns | take_columns(posts, POST_KEYS, columns["post_row"]))


def build_triplets_table(rows: Sequence[TripletRow], posts: pa.Table, segments: pa.Table, nodes: pa.Table) -> pa.Table:
    columns = transpose_rows(rows, TripletRow._fields)
    columns |= take_columns(posts, POST_KEYS + POST_CONTEXT, columns["post_row"])
    columns |= take_columns(segments, list(SEGMENT_LABELS), columns["segment_row"])
    for role in map(str.lower, SPAN_TYPES):
        columns |= take_columns(nodes, SPAN_COLUMNS, columns[f"{role}_row"], f"{role}_")
    return create_table("triplets", columns)


def build_measurements_table(rows: Sequence[MeasurementRow], nodes: pa.Table) -> pa.Table:
    columns = transpose_rows(rows, MeasurementRow._fields)
    node_columns = ["post_id", "node_id", "subject", "start_char", "end_char", "is_quoted"]
    return create_table("measurements", columns | take_columns(nodes, node_columns, columns["node_row"]))


def build_tables(
    posts: Sequence[Post],
    annotations: Sequence[Annotation],
    concept_links: Sequence[Sequence[ConceptLink]],
    options: GraphOptions,
) -> dict[str, pa.Table]:
    """Return the posts, segments, nodes, edges, triplets and measurements of a batch, in the order of `posts`.

    `annotations` are results of `revise_annotation`, and `concept_links` has one link for each of their spans.
    """
    rows = BatchRows()
    for post_row, (post, annotation, concepts) in enumerate(zip(posts, annotations, concept_links, strict=True)):
        PostGraphBuilder(rows, post_row, post, annotation, concepts).add_rows(options)
    post_table = create_table(
        "posts",
        transpose_attributes(posts, POST_COLUMNS)
        | transpose_attributes(annotations, ["is_narrative", "narrative_score"]),
    )
    segments = build_segments_table(rows.segments, post_table)
    nodes = build_nodes_table(rows.nodes, post_table, segments)
    return {
        "posts": post_table,
        "segments": segments,
        "nodes": nodes,
        "edges": build_edges_table(rows.edges, post_table),
        "triplets": build_triplets_table(rows.triplets, post_table, segments, nodes),
        "measurements": build_measurements_table(rows.measurements, nodes),
    }
