"""Label Studio tasks, pre-filled with a model's predictions and ordered least certain first."""

import heapq
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import batched
from operator import itemgetter
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from beam_aao.evaluation.pages import write_page
from beam_aao.evaluation.tables import Tables
from beam_aao.models.loading import load_annotator, read_model_config
from beam_aao.readers.inputs import read_posts, resolve_input_files
from schemas.labels import SEGMENT_LABELS, SPAN_ATTRIBUTES, SPAN_LABELS, SPAN_TYPES
from udfs.annotations import Annotation
from udfs.errors import UsageError
from udfs.graphs.links import revise_annotation
from udfs.graphs.options import GraphOptions
from udfs.label_format import Record, read_label_file
from udfs.posts import Post
from udfs.records.options import ReadOptions
from udfs.records.results import ParsedPost, RejectedRecord

BATCH_SIZE = 64


def compute_certainty(annotation: Annotation) -> float:
    """Return the mean probability of the narrative decision, the actions and outcomes, and the links."""
    events = [span for span in annotation.spans if span.span_type != "AGENT"]
    narrative_certainty = max(annotation.narrative_score, 1 - annotation.narrative_score)
    return fmean([narrative_certainty, *(span.score for span in events), *(link.score for link in annotation.links)])


def format_result(annotation: Annotation, text: str) -> list[Record]:
    """Return the regions, their choices and the relations of `annotation`, for templates/label_studio.xml."""

    def create_item(region_id: str, from_name: str, to_name: str, kind: str, value: Record) -> Record:
        return {"id": region_id, "from_name": from_name, "to_name": to_name, "type": kind, "value": value}

    narrative_class = "narrative" if annotation.is_narrative else "other"
    result = [create_item("narrative", "narrative", "text", "choices", {"choices": [narrative_class]})]

    def add_region(region_id: str, names: tuple[str, str], start: int, end: int, label: str, choices: Record) -> None:
        value = {"start": start, "end": end, "text": text[start:end]}
        result.append(create_item(region_id, *names, "labels", value | {"labels": [label]}))
        for task, choice in choices.items():
            result.append(create_item(region_id, task, names[1], "choices", value | {"choices": [choice]}))

    relations = [(link.source_index, link.target_index) for link in annotation.links]
    for index, span in enumerate(annotation.spans):
        choices = span.labels | ({"antecedent": "unresolved"} if span.antecedent_indices == () else {})
        add_region(f"s{index}", ("span", "text"), span.start, span.end, span.span_type, choices)
        relations += [(index, other) for other in span.antecedent_indices or ()]
        relations += [] if span.agent_index is None else [(span.agent_index, index)]
    for index, segment in enumerate(annotation.segments):
        add_region(f"t{index}", ("sentence", "sentences"), segment.start, segment.end, "SENTENCE", segment.labels)
    return result + [
        {"type": "relation", "from_id": f"s{source}", "to_id": f"s{target}", "direction": "right"}
        for source, target in relations
    ]


def create_task(post: Post, annotation: Annotation, model_version: str) -> Record:
    # A browser counts CR LF as one character. A space in place of CR keeps every offset.
    text = post.text.replace("\r", " ")
    certainty = compute_certainty(annotation)
    data = {"text": text, "post_id": post.post_id, "thread_id": post.thread_id, "community": post.community}
    prediction = {"model_version": model_version, "score": certainty, "result": format_result(annotation, text)}
    return {"data": data | {"certainty": certainty}, "predictions": [prediction]}


def read_unlabelled_posts(patterns: Sequence[str], excluded_ids: set[str]) -> Iterator[Post]:
    """Yield each usable post once, cleaned and masked as `full` does it. No author hash is used, so it has no key."""
    seen_ids, rejected_count = set(excluded_ids), 0
    for input_file in resolve_input_files(patterns):
        for item in read_posts(input_file.path, ReadOptions(), b""):
            rejected_count += isinstance(item, RejectedRecord)
            if isinstance(item, ParsedPost) and item.post.content_status == "ok" and item.post.post_id not in seen_ids:
                seen_ids.add(item.post.post_id)
                yield item.post
    if rejected_count:
        print(f"skipped {rejected_count} unusable records; `full` lists them in rejected_records", file=sys.stderr)


def export_tasks(
    input: Sequence[str],
    output: str,
    model: str | None = None,
    exclude: Sequence[str] = (),
    task_count: int = 200,
    device: str = "auto",
) -> Tables:
    """Write config.xml, and tasks.json with the `task_count` least certain posts that no file in `exclude` labels."""
    excluded_ids = {post.post_id for path in exclude for post in read_label_file(path)}
    annotator, model_version = load_annotator(model, device), read_model_config(model)["model_hash"]
    Path(output).mkdir(parents=True, exist_ok=True)
    posts = tqdm(read_unlabelled_posts(input, excluded_ids), unit="post", disable=None, leave=False)
    candidates = (
        (compute_certainty(annotation), post, annotation)
        for batch in batched(posts, BATCH_SIZE, strict=False)
        for post, prediction in zip(batch, annotator.annotate([post.text for post in batch]), strict=True)
        for annotation in [revise_annotation(post, prediction, GraphOptions())]
    )
    selection = heapq.nsmallest(task_count, candidates, key=itemgetter(0))
    if not selection:
        raise UsageError("--input has no post with usable text that --exclude does not already label")
    tasks_path, config_path = Path(output, "tasks.json"), Path(output, "config.xml")
    tasks_path.write_text(json.dumps([create_task(post, item, model_version) for _, post, item in selection]))
    span_types = {task: [name for name in SPAN_TYPES if task in SPAN_ATTRIBUTES[name]] for task in SPAN_LABELS}
    write_page(
        "label_studio.xml", config_path, span_labels=SPAN_LABELS, span_types=span_types, segment_labels=SEGMENT_LABELS
    )
    return {"export": [{"task_count": len(selection), "tasks": str(tasks_path), "config": str(config_path)}]}
