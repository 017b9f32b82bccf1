"""The rows of a batch before conversion to Arrow.

A field named `*_row` indexes the rows of another table in the same batch, whose columns are copied with `take`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from udfs.concept_links import ConceptLink
from udfs.posts import Post

NO_CONCEPT = ConceptLink()


def format_node_id(post: Post, key: int | str) -> str:
    """Return a node id that is unique across posts, because `key` has no colon."""
    return f"{post.post_id}:{key}"


class SegmentRow(NamedTuple):
    post_row: int
    segment_index: int
    start_char: int
    end_char: int
    labels: dict[str, str]
    scores: dict[str, float]
    causal_direction: str
    is_quoted: bool


class NodeRow(NamedTuple):
    post_row: int
    node_id: str
    node_type: str
    labels: Mapping[str, str | None]
    is_quoted: bool = False
    start_char: int | None = None
    end_char: int | None = None
    text: str | None = None
    segment_index: int | None = None
    segment_row: int | None = None
    score: float | None = None
    antecedent_ids: list[str] | None = None
    concept: ConceptLink = NO_CONCEPT
    temporal_type: str | None = None
    temporal_days: float | None = None
    temporal_anchor: str | None = None


class EdgeRow(NamedTuple):
    post_row: int
    source_id: str
    target_id: str
    edge_type: str
    link_method: str
    score: float | None


class TripletRow(NamedTuple):
    post_row: int
    segment_row: int | None
    agent_row: int | None
    action_row: int | None
    outcome_row: int | None
    direction: str | None
    effect: str | None
    indication_concept_id: str | None
    indication_concept_name: str | None
    onset_days: float | None
    link_method: str | None
    score: float
    is_quoted: bool


class MeasurementRow(NamedTuple):
    node_row: int
    event_id: str | None
    measurement_type: str
    value: float
    diastolic_value: float | None
    unit: str
    is_unit_inferred: bool
    standard_value: float
    standard_unit: str
    severity: str | None
    is_emergency: bool
    value_role: str


@dataclass(slots=True)
class BatchRows:
    segments: list[SegmentRow] = field(default_factory=list)
    nodes: list[NodeRow] = field(default_factory=list)
    edges: list[EdgeRow] = field(default_factory=list)
    triplets: list[TripletRow] = field(default_factory=list)
    measurements: list[MeasurementRow] = field(default_factory=list)
