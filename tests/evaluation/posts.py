"""Invented labelled posts, and faulty predictions for them."""

import copy
import json
import random

from schemas.labels import SEGMENT_LABELS, SPAN_ATTRIBUTES, SPAN_LABELS

DRUGS = ("metformin", "lisinopril", "insulin", "sertraline", "prednisone", "warfarin")
SYMPTOMS = ("nausea", "headaches", "insomnia", "cramps", "dizziness", "heartburn")
STORY_LABELS = {"stage": "complicating_action", "emotion": "frustration", "stance": "compliant", "tone": "anxious"}
CHANGE_LABELS = {"stage": "resolution", "emotion": "relief", "stance": "resistant", "tone": "confident"}
NEWS_LABELS = {"stage": "none", "emotion": "neutral", "stance": "neutral", "tone": "clinical"}


def create_record(index, is_narrative=True, **fields):
    """Return a story with 6 spans, 2 links, 1 antecedent and 1 dose, or an announcement with no span."""
    drug, symptom = DRUGS[index % 6], SYMPTOMS[index // 6 % 6]
    sentences = {f"New study number {index} on {drug} is published today.": NEWS_LABELS}
    if is_narrative:
        sentences = {
            f"I took {drug} {index + 1}mg and got {symptom}.": STORY_LABELS,
            "She stopped it because of vomiting.": CHANGE_LABELS,
        }
    text = " ".join(sentences)

    def locate(words):
        return {"start": text.index(words), "end": text.index(words) + len(words)}

    record = {"id": f"p{index}", "thread_id": f"t{index // 2}", "text": text, "is_narrative": is_narrative}
    record |= {"segments": [locate(sentence) | labels for sentence, labels in sentences.items()]}
    record |= {"spans": [], "links": [], "measurements": []}
    if is_narrative:
        own, other = ({"assertion": "affirmed", "subject": subject} for subject in ("narrator", "other"))
        change = {"action_type": "stop", "change_reason": "side_effect", "antecedent_ids": ["A1"]}
        record["spans"] = [
            {"id": "G1", "type": "AGENT"} | locate("I"),
            {"id": "A1", "type": "ACTION", "agent_id": "G1", "action_type": "use"} | locate(f"took {drug}") | own,
            {"id": "O1", "type": "OUTCOME", "agent_id": "G1", "valence": "adverse"} | locate(symptom) | own,
            {"id": "G2", "type": "AGENT"} | locate("She"),
            {"id": "A2", "type": "ACTION", "agent_id": "G2"} | locate("stopped it") | other | change,
            {"id": "O2", "type": "OUTCOME", "agent_id": None, "valence": "adverse"} | locate("vomiting") | other,
        ]
        record["links"] = [
            {"source_id": "A1", "target_id": "O1", "type": "RESULTS_IN"},
            {"source_id": "O2", "target_id": "A2", "type": "TRIGGERS"},
        ]
        dose = {"measurement_type": "dose", "value": index + 1, "diastolic_value": None, "unit": "mg"}
        record["measurements"] = [dose | locate(f"{index + 1}mg")]
    return record | fields


def create_records(count):
    """Two posts a thread, three sources, and every fourth post no narrative."""
    return [create_record(index, index % 4 != 3, source=f"site{index // 4 % 3}") for index in range(count)]


def corrupt_record(record, generator):
    """Return a valid prediction with random faults of every kind."""
    record = copy.deepcopy(record)

    def is_drawn():
        return generator.random() < 0.2

    record["is_narrative"] ^= is_drawn()
    record["segments"] = [segment for segment in record["segments"] if not is_drawn()]
    for segment in record["segments"]:
        segment |= {task: generator.choice(values) for task, values in SEGMENT_LABELS.items() if is_drawn()}
    record["spans"] = [span for span in record["spans"] if not is_drawn()]
    span_ids = {span["id"] for span in record["spans"]}
    for span in record["spans"]:
        span["start"] += span["end"] - span["start"] > 2 and is_drawn()
        span |= {task: generator.choice(SPAN_LABELS[task]) for task in SPAN_ATTRIBUTES[span["type"]] if is_drawn()}
        span["agent_id"] = None
        span["antecedent_ids"] = [other for other in span.get("antecedent_ids", []) if other in span_ids]
        if is_drawn() and span["type"] != "AGENT":
            span["antecedent_ids"] = [generator.choice([s["id"] for s in record["spans"] if s["type"] == span["type"]])]
    record["links"] = [link for link in record["links"] if {link["source_id"], link["target_id"]} <= span_ids]
    for link in list(record["links"]):
        if is_drawn():
            reverse_type = "TRIGGERS" if link["type"] == "RESULTS_IN" else "RESULTS_IN"
            record["links"].append(
                {"source_id": link["target_id"], "target_id": link["source_id"], "type": reverse_type}
            )
        if is_drawn():
            record["links"].remove(link)
    for measurement in record["measurements"]:
        measurement["value"] += is_drawn()
    return record


def corrupt_records(records, seed):
    generator = random.Random(seed)
    return [corrupt_record(record, generator) for record in records]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def index_rows(rows, *columns):
    return {row[columns[0]] if len(columns) == 1 else tuple(row[column] for column in columns): row for row in rows}
