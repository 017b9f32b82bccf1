"""Runs built from invented posts with inline markup, through the product's own graph builder.

An event is `[words|tags]`. A tag is a label value, a key of CONCEPTS, `^N` (event N is the antecedent) or a score.
Links are `SOURCE>TARGET` or `SOURCE>TARGET:SCORE`, by event index. A line that starts with `>` is quoted.
"""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from beam_aao.runs.manifest import FORMAT_NAME, FORMAT_VERSION
from schemas.labels import CHANGE_ACTION_TYPES, SPAN_LABELS
from schemas.tables import SCHEMA_VERSION, TABLES
from udfs.annotations import Annotation, Link, Segment, Span
from udfs.concept_links import ConceptLink
from udfs.graphs.options import GraphOptions
from udfs.graphs.tables import build_tables
from udfs.posts import Post

TASKS = {value: task for task in ("change_reason", *SPAN_LABELS) for value in SPAN_LABELS[task]}
SENTENCE_LABELS = {"stage": "complicating_action", "emotion": "fear", "stance": "neutral", "tone": "clinical"}


def create_concept(name, concept_type="drug", concept_class=None, brand=None):
    ingredients = tuple(name.split(" / ")) if concept_type == "drug" else ()
    return ConceptLink(
        name.lower(),
        f"AAO:{name}",
        None,
        name,
        concept_type,
        concept_class,
        brand,
        ingredients,
        ingredients,
        "span",
        "exact",
        1.0,
    )


CONCEPTS = {
    "metformin": create_concept("metformin", concept_class="biguanides"),
    "ozempic": create_concept("semaglutide", concept_class="GLP-1 agonists", brand="Ozempic"),
    "semaglutide": create_concept("semaglutide", concept_class="GLP-1 agonists"),
    "trulicity": create_concept("dulaglutide", concept_class="GLP-1 agonists", brand="Trulicity"),
    "janumet": create_concept("metformin / sitagliptin", brand="Janumet"),
    "lantus": create_concept("insulin glargine", concept_class="insulins", brand="Lantus"),
    "sumatriptan": create_concept("sumatriptan"),
    "pizza": create_concept("pizza", "food"),
    **{name: create_concept(name.title(), "symptom") for name in ("nausea", "diarrhea", "migraine", "ketoacidosis")},
}


def parse_event(tags, start, end, segment_index):
    labels = {TASKS[tag]: tag for tag in tags if tag in TASKS}
    defaults = {"assertion": "affirmed", "subject": "narrator"}
    if labels.get("action_type") in CHANGE_ACTION_TYPES:
        defaults["change_reason"] = "unstated"
    span = Span("ACTION" if "action_type" in labels else "OUTCOME", start, end, segment_index, labels=defaults | labels)
    concept = None
    for tag in set(tags) - set(TASKS):
        if tag in CONCEPTS:
            concept = CONCEPTS[tag]
        elif tag.startswith("^"):
            span.antecedent_indices = (int(tag[1:]),)
        else:
            span.score = float(tag)
    return span, concept


def create_post(markup, links="", *, author=None, community="diabetes", month=1, thread=None, post_id=None):
    """Return the arguments of `build_tables` for one post. `write_run` fills in the ids that are None."""
    text, events = "", []
    for index, part in enumerate(re.split(r"\[([^][|]*\|[^][]*)\]", markup)):
        words, _, tags = part.partition("|") if index % 2 else (part, "", "")
        if index % 2:
            events.append((tags.split(), len(text), len(text) + len(words)))
        text += words
    segments = [
        Segment(*match.span(), SENTENCE_LABELS, dict.fromkeys(SENTENCE_LABELS, 0.9))
        for match in re.finditer(r"\S.*?(?:[.?](?= |$)|$)", text, re.MULTILINE)
    ]
    annotation, concepts = Annotation(True, 0.9, segments), []
    for tags, start, end in events:
        span, concept = parse_event(tags, start, end, sum(segment.start <= start for segment in segments) - 1)
        annotation.spans.append(span)
        if span.antecedent_indices:
            concept = replace(concepts[span.antecedent_indices[0]], concept_source="antecedent")
        concepts.append(concept or ConceptLink(text[start:end].lower()))
    for source, target, score in re.findall(r"(\d+)>(\d+)(?::([\d.]+))?", links):
        annotation.links.append(Link(int(source), int(target), float(score or 0.95), float(score or 0.95)))
    created_at = datetime(2024, month, 1, tzinfo=UTC) if month else None
    quoted_ranges = tuple(match.span() for match in re.finditer(r"^>.*", text, re.MULTILINE))
    return Post(post_id, text, thread, None, community, author, created_at, "ok", quoted_ranges), annotation, concepts


def create_adverse_event(drug, event, suffix="", **options):
    return create_post(f"[{drug}|use {drug}] gave me [{event}|adverse {event}]. {suffix}", "0>1", **options)


def write_run(directory, items, rejects=(), metrics=None):
    """Write `items`, results of `create_post`, as a finished run with two shards a table. Return its path."""
    for index, (post, _, _) in enumerate(items):
        post.post_id = post.post_id or f"post{index:03}"
        post.thread_id = post.thread_id or post.post_id
    tables = build_tables(*([item[index] for item in items] for index in range(3)), GraphOptions())
    tables["rejected_records"] = pa.Table.from_pylist(list(rejects), TABLES["rejected_records"].arrow_schema)
    shards = {name: [f"{name}/part-{index}.parquet" for index in range(2)] for name in TABLES}
    for name, declaration in TABLES.items():
        table = tables.get(name, declaration.arrow_schema.empty_table())
        (directory / name).mkdir(parents=True)
        for shard, rows in zip(shards[name], (table.slice(0, 1), table.slice(min(1, len(table)))), strict=True):
            pq.write_table(rows, directory / shard)
    counts = {"post_count": len(items), "rejected_count": len(rejects), "duplicate_count": 0, "filtered_count": 0}
    manifest = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "schema_version": SCHEMA_VERSION,
        "counts": {"input_count": sum(counts.values())} | counts,
        "inputs": [{"path": "/home/private/posts.jsonl"}],
        "model": {"model_hash": "model123", "metrics": metrics},
        "vocabulary": {"vocabulary_hash": "vocabulary456"},
        "shards": shards,
    }
    (directory / "manifest.json").write_text(json.dumps(manifest))
    return str(directory)
