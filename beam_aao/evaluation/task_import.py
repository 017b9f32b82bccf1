"""Conversion of a Label Studio JSON export to a label file."""

import json
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

from beam_aao.evaluation.tables import Tables
from schemas.labels import CHANGE_ACTION_TYPES
from udfs.errors import UsageError
from udfs.label_format import Record, format_annotation, parse_annotation


def remove_spacing(text: str) -> str:
    """Remove white space, which Label Studio writes as the two characters `\\n` where it is a line break."""
    return "".join(text.replace("\\n", "").split())


def parse_region(item: Record, text: str) -> Record:
    """Return the offsets of a region without the white space around it."""
    start, end = item["value"]["start"], item["value"]["end"]
    fragment = text[start:end]
    if remove_spacing(item["value"].get("text") or fragment) != remove_spacing(fragment):
        raise ValueError(f"the text of region {item['id']!r} differs from the task's text at {start}:{end}")
    start += len(fragment) - len(fragment.lstrip())
    return {"id": item["id"], "start": start, "end": start + len(fragment.strip())}


def add_relation(source: Record, target: Record, links: list[Record]) -> None:
    """Record a relation. The types of its two spans determine whether it is an agent, an antecedent or a link."""
    if "AGENT" in (source["type"], target["type"]):
        agent, event = (source, target) if source["type"] == "AGENT" else (target, source)
        if event["type"] == "AGENT" or event.get("agent_id") not in (None, agent["id"]):
            raise ValueError(f"the span at {event['start']}:{event['end']} cannot take the agent {agent['id']!r}")
        event["agent_id"] = agent["id"]
    elif source["type"] == target["type"]:
        source["antecedent_ids"] = [*source.get("antecedent_ids", []), target["id"]]
    elif (link := {"source_id": source["id"], "target_id": target["id"]}) not in links:
        links.append(link)


def parse_result(result: Sequence[Record], text: str) -> Record:
    """Return the label fields that one annotation states. Raise ValueError, KeyError or TypeError if it is invalid."""
    spans = {
        item["id"]: parse_region(item, text) | {"type": next(iter(item["value"]["labels"]), None)}
        for item in result
        if item.get("from_name") == "span"
    }
    segments = {item["id"]: parse_region(item, text) for item in result if item.get("from_name") == "sentence"}
    regions, is_narrative = spans | segments, None
    for item in result:
        if item["type"] == "choices" and item["value"]["choices"]:
            task, choice = item["from_name"], item["value"]["choices"][0]
            if task == "narrative":
                is_narrative = choice == "narrative"
            elif item["id"] in regions:
                regions[item["id"]] |= {"antecedent_ids": []} if task == "antecedent" else {task: choice}
    links: list[Record] = []
    for item in result:
        if item["type"] == "relation":
            if not {item["from_id"], item["to_id"]} <= spans.keys():
                raise ValueError(f"the relation from {item['from_id']!r} to {item['to_id']!r} does not join two spans")
            pair = spans[item["from_id"]], spans[item["to_id"]]
            for step in {"right": [1], "left": [-1], "bi": [1, -1]}[item.get("direction", "right")]:
                add_relation(pair[::step][0], pair[::step][1], links)
    for span in spans.values():
        if span.get("action_type") not in CHANGE_ACTION_TYPES:
            span.pop("change_reason", None)
    record = {"text": text, "segments": list(segments.values()), "spans": list(spans.values()), "links": links}
    fields = format_annotation(parse_annotation(record))
    for item in (*fields["spans"], *fields["links"]):
        for key in ("score", "triplet_score"):
            item.pop(key, None)
    return {key: fields[key] for key in ("segments", "spans", "links")} | {"is_narrative": is_narrative}


def select_annotation(task: Record, annotator: int | None) -> Record | None:
    """Return the latest submitted annotation, by `annotator` if given. Predictions and drafts are never labels."""

    def get_user_id(annotation: Record) -> int | None:
        user = annotation.get("completed_by")
        return user["id"] if isinstance(user, dict) else user

    annotations = [
        {"updated_at": ""} | item
        for item in task.get("annotations") or []
        if not item.get("was_cancelled") and annotator in (None, get_user_id(item))
    ]
    return max(reversed(annotations), key=itemgetter("updated_at"), default=None)


def import_tasks(export_file: str, output: str, annotator: int | None = None) -> Tables:
    """Write one labelled post for each task of `export_file` that has a submitted annotation."""
    if Path(output).exists():
        raise UsageError(f"{output} exists and may hold labels; choose another --output")
    try:
        tasks = json.loads(Path(export_file).read_bytes())
    except ValueError as error:
        raise UsageError(f"{export_file} is not JSON ({error}); export from Label Studio as JSON") from error
    if not isinstance(tasks, list) or not all(isinstance(task, dict) and "data" in task for task in tasks):
        raise UsageError(f"{export_file} is not a list of tasks; export from Label Studio as JSON, not JSON-MIN")
    records = []
    for index, task in enumerate(tasks, 1):
        task_id, data = task.get("id", index), task["data"]
        try:
            if annotation := select_annotation(task, annotator):
                record = {"id": data.get("post_id", f"task-{task_id}")}
                record |= {key: data[key] for key in ("thread_id", "community", "text") if key in data}
                records.append(record | parse_result(annotation["result"], data["text"]))
        except KeyError as error:
            raise UsageError(f"{export_file}, task {task_id}: missing field {error}") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise UsageError(f"{export_file}, task {task_id}: {error}") from error
    if not records:
        raise UsageError(f"{export_file}: none of its {len(tasks)} tasks has a submitted annotation to import")
    Path(output).write_text("".join(json.dumps(record) + "\n" for record in records))
    return {"import": [{"labelled_posts": len(records), "tasks_without_annotation": len(tasks) - len(records)}]}
