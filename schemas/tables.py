"""The output tables. Arrow schemas, BigQuery schemas and docs/tables.md derive from these declarations."""

from dataclasses import dataclass, replace

import pyarrow as pa

from schemas import labels

SCHEMA_VERSION = 1
STRING, INTEGER, FLOAT, BOOLEAN = pa.string(), pa.int64(), pa.float64(), pa.bool_()
STRING_LIST, TIMESTAMP = pa.list_(pa.string()), pa.timestamp("us", tz="UTC")
SEVERITIES = (
    *("severe_hypoglycemia", "level_2_hypoglycemia", "level_1_hypoglycemia", "in_range", "hyperglycemia"),
    *("normal", "prediabetes", "diabetes"),
    *("elevated", "stage_1_hypertension", "stage_2_hypertension", "hypertensive_crisis"),
)


@dataclass(frozen=True)
class Column:
    name: str
    arrow_type: pa.DataType
    description: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    row_description: str
    columns: tuple[Column, ...]

    @property
    def arrow_schema(self) -> pa.Schema:
        return pa.schema([(column.name, column.arrow_type) for column in self.columns])


def declare_label(name: str, description: str) -> Column:
    return Column(name, STRING, description, (labels.SEGMENT_LABELS | labels.SPAN_LABELS)[name])


def add_prefix(prefix: str, columns: tuple[Column, ...]) -> tuple[Column, ...]:
    return tuple(replace(column, name=f"{prefix}_{column.name}") for column in columns)


POST_ID = Column("post_id", STRING, "The post's id.")
THREAD_ID = Column("thread_id", STRING, "The thread's id; the post's own id where the input names no thread.")
COMMUNITY = Column("community", STRING, "The forum or subreddit.")
CREATED_AT = Column("created_at", TIMESTAMP, "When the post was written, in UTC.")
POST_CONTEXT = (COMMUNITY, Column("author_hash", STRING, "Keyed hash of the author; null if unknown."), CREATED_AT)
NODE_ID = Column("node_id", STRING, "The node's id, unique across the run.")
SEGMENT_INDEX = Column("segment_index", INTEGER, "Index of the sentence in its post, from 0.")
OFFSETS = (
    Column("start_char", INTEGER, "Offset of the first code point in `posts.text`."),
    Column("end_char", INTEGER, "Offset after the last code point in `posts.text`."),
)
LINK_METHOD = Column(
    "link_method", STRING, "What produced the link: the model, a text pattern, or nearness.", labels.LINK_METHODS
)
IS_QUOTED = Column("is_quoted", BOOLEAN, "Whether the words are quoted from someone else, so not the author's case.")
SENTENCE_LABELS = (
    declare_label("stage", "The sentence's Labov stage."),
    declare_label("emotion", "The writer's dominant emotion in the sentence."),
    declare_label("stance", "The sentence's stance toward care or treatment."),
    declare_label("tone", "The sentence's tone."),
)
SPAN_COLUMNS = (
    NODE_ID,
    *OFFSETS,
    Column("text", STRING, "The span's words; null for an unspoken narrator."),
    Column("score", FLOAT, "Probability that the span is right; null for TEMPORAL and for an unspoken narrator."),
    SEGMENT_INDEX,
    declare_label("assertion", "Whether the event is said to have happened."),
    declare_label("subject", "Who performs the action or has the outcome."),
    declare_label("action_type", "The kind of action."),
    declare_label("change_reason", "Why a treatment was stopped, skipped or decreased."),
    declare_label("valence", "Valence of the outcome's own words, before any negation."),
    Column("antecedent_ids", STRING_LIST, "Nodes that name what is meant; null if specific, empty if unresolved."),
    Column("normalized_text", STRING, "The thing that the span names, normalised for concept lookup."),
    Column("concept_id", STRING, "The concept's id; for a drug, that of its ingredient."),
    Column("cui", STRING, "The UMLS concept identifier, where one is known."),
    Column("concept_name", STRING, "The concept's preferred name."),
    Column("concept_type", STRING, "The concept's kind: drug, procedure, test, diet, symptom and so on."),
    Column("concept_class", STRING, "The concept's group, such as insulins."),
    Column("brand", STRING, "The brand that was named."),
    Column("ingredient_ids", STRING_LIST, "Concept ids of a drug's ingredients; several for a combination."),
    Column("ingredient_names", STRING_LIST, "Names of a drug's ingredients."),
    Column("concept_source", STRING, "Where the concept was named.", labels.CONCEPT_SOURCES),
    Column("match_stage", STRING, "The cascade stage that matched.", labels.MATCH_STAGES),
    Column("match_score", FLOAT, "Similarity of the match, from 0 to 1."),
)

POSTS = Table(
    "posts",
    "post, also one that yields nothing",
    (
        POST_ID,
        THREAD_ID,
        Column("parent_id", STRING, "The post that this one replies to."),
        *POST_CONTEXT,
        Column("text", STRING, "The cleaned text, which all offsets refer to."),
        Column("content_status", STRING, "Whether the text is usable.", labels.CONTENT_STATUSES),
        Column("is_narrative", BOOLEAN, "Whether the post tells a story."),
        Column("narrative_score", FLOAT, "Probability that the post tells a story."),
    ),
)
SEGMENTS = Table(
    "segments",
    "sentence",
    (
        POST_ID,
        SEGMENT_INDEX,
        *OFFSETS,
        *SENTENCE_LABELS,
        *(Column(f"{task}_score", FLOAT, f"Probability of the {task} label.") for task in labels.SEGMENT_LABELS),
        Column("causal_direction", STRING, "Direction of the links that end here.", labels.CAUSAL_DIRECTIONS),
        IS_QUOTED,
    ),
)
NODES = Table(
    "nodes",
    "graph node",
    (
        THREAD_ID,
        POST_ID,
        Column("node_type", STRING, "The kind of node.", labels.NODE_TYPES),
        *SPAN_COLUMNS,
        Column("temporal_type", STRING, "The kind of TEMPORAL node.", ("frequency", "duration", "point")),
        Column("temporal_days", FLOAT, "Days between repetitions, of the duration, or to the point in time."),
        Column(
            "temporal_anchor",
            STRING,
            "How a point in time is counted: from another event, or back or forward from the time of writing.",
            ("event", "past", "future"),
        ),
        *SENTENCE_LABELS,
        IS_QUOTED,
    ),
)
EDGES = Table(
    "edges",
    "graph edge",
    (
        THREAD_ID,
        POST_ID,
        Column("source_id", STRING, "The node that the edge leaves."),
        Column("target_id", STRING, "The node that the edge enters."),
        Column("edge_type", STRING, "The kind of edge.", labels.EDGE_TYPES),
        LINK_METHOD,
        Column("score", FLOAT, "Probability that the edge is right; null for HAS_VALUE and FREQUENCY."),
    ),
)
TRIPLETS = Table(
    "triplets",
    "agent, action and outcome",
    (
        THREAD_ID,
        POST_ID,
        *(column for role in labels.SPAN_TYPES for column in add_prefix(role.lower(), SPAN_COLUMNS)),
        Column("direction", STRING, "Direction of the link; null without one.", labels.CAUSAL_DIRECTIONS[:2]),
        Column("effect", STRING, "What the link amounts to; null without one.", labels.EFFECTS),
        Column("indication_concept_id", STRING, "The condition that the action was taken for."),
        Column("indication_concept_name", STRING, "The name of that condition."),
        Column("onset_days", FLOAT, 'Days from the action to the outcome, where stated ("after two weeks").'),
        LINK_METHOD,
        Column("score", FLOAT, "Probability that the link and its effect are right; without a link, the span's score."),
        *SENTENCE_LABELS,
        *POST_CONTEXT,
        replace(IS_QUOTED, description="Whether the action or the outcome is quoted, so not the author's case."),
    ),
)
MEASUREMENTS = Table(
    "measurements",
    "clinical value",
    (
        POST_ID,
        replace(NODE_ID, description="The value's QUANTIFIER node."),
        Column("event_id", STRING, "The ACTION or OUTCOME node that the value belongs to; null if none is near."),
        Column("measurement_type", STRING, "What is measured.", ("glucose", "a1c", "bp", "dose", "weight")),
        Column("value", FLOAT, "The value as the writer meant it; systolic for blood pressure."),
        Column("diastolic_value", FLOAT, "The diastolic blood pressure."),
        Column("unit", STRING, "The unit that the writer meant."),
        Column("is_unit_inferred", BOOLEAN, "Whether the unit is unspoken."),
        Column("standard_value", FLOAT, "The value in `standard_unit`."),
        Column("standard_unit", STRING, "The unit in which values of this type are compared."),
        Column("severity", STRING, "The clinical category; null unless `value_role` is `actual`.", SEVERITIES),
        Column("is_emergency", BOOLEAN, "Whether `severity` is `severe_hypoglycemia` or `hypertensive_crisis`."),
        Column(
            "value_role",
            STRING,
            "An actual value, a difference between two, or a goal, threshold or other value that nobody had.",
            ("actual", "change", "hypothetical"),
        ),
        declare_label("subject", "Who has the value: the subject of its event."),
        *OFFSETS,
        IS_QUOTED,
    ),
)
GRAPHS = Table(
    "graphs",
    "thread",
    (
        THREAD_ID,
        COMMUNITY,
        *(
            Column(f"{name}_count", INTEGER, f"The thread's number of {name}s.")
            for name in ("post", "author", "node", "edge", "triplet")
        ),
        Column("stages", STRING_LIST, "The stage of each sentence of the opening post; null if that post is absent."),
        *(
            Column(f"dominant_{task}", STRING, f"The commonest {task} outside quotes.", labels.SEGMENT_LABELS[task])
            for task in ("emotion", "stance", "tone")
        ),
    ),
)
REJECTED_RECORDS = Table(
    "rejected_records",
    "unusable record",
    (
        Column("source_file", STRING, "The input file."),
        Column("record_index", INTEGER, "Index of the record in that file, from 0."),
        Column("error_type", STRING, "The kind of fault."),
        Column("error_message", STRING, "What is wrong with the record."),
        Column("record", STRING, "The record without its author, masked as post text is."),
    ),
)
TABLES = {
    table.name: table for table in (POSTS, SEGMENTS, NODES, EDGES, TRIPLETS, MEASUREMENTS, GRAPHS, REJECTED_RECORDS)
}
