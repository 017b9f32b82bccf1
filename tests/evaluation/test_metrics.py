import json
import random
import runpy

import pytest
from sklearn.metrics import f1_score

from beam_aao.evaluation.alignment import align_spans, compute_overlap, find_closest_segment
from beam_aao.evaluation.metrics import compute_metrics
from tests.evaluation.posts import corrupt_records, create_record, create_records, index_rows, write_records
from udfs.annotations import Annotation, Segment, Span
from udfs.label_format import parse_annotation


def create_annotation(*ranges):
    return Annotation(spans=[Span(span_type, start, end, 0) for span_type, start, end in ranges])


def test_alignment_is_one_to_one_by_largest_overlap_within_a_type():
    gold = create_annotation(("ACTION", 0, 10), ("OUTCOME", 12, 20), ("OUTCOME", 20, 22))
    predicted = create_annotation(("ACTION", 0, 3), ("ACTION", 4, 11), ("ACTION", 12, 19), ("OUTCOME", 19, 25))
    assert align_spans(gold, predicted) == {1: 0, 3: 2}


def test_adjacent_spans_do_not_align():
    assert align_spans(create_annotation(("ACTION", 0, 4)), create_annotation(("ACTION", 4, 8))) == {}


def test_closest_segment_equals_an_exhaustive_search():
    generator = random.Random(0)
    for _ in range(500):
        offsets = sorted(generator.sample(range(40), 2 * generator.randrange(6)))
        others = [Segment(*pair) for pair in zip(offsets[::2], offsets[1::2], strict=True)]
        segment = Segment(*sorted(generator.sample(range(40), 2)))
        expected = max(others, key=lambda other, segment=segment: compute_overlap(segment, other), default=None)
        assert find_closest_segment(segment, others) == expected


def test_metrics_of_known_faults():
    predicted = create_record(0)
    predicted["spans"][1]["start"] += len("took ")
    predicted["spans"][2]["assertion"] = "negated"
    predicted["links"][1] = {"source_id": "A2", "target_id": "O2"}
    metrics = compute_metrics([parse_annotation(create_record(0))], [parse_annotation(predicted)])
    expected = {
        "span_exact_f1": 5 / 6,
        "span_exact_action_f1": 0.5,
        "span_overlap_f1": 1,
        "assertion_accuracy": 0.75,
        "assertion_macro_f1": 6 / 7,
        "link_f1": 0.5,
        "link_direction_accuracy": 0.5,
        "segment_direction_accuracy": 0.5,
        "antecedent_f1": 1,
        "segment_mean_macro_f1": 1,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_metrics_without_spans_are_zero():
    metrics = compute_metrics([Annotation()], [Annotation()])
    assert [metrics[name] for name in ("span_exact_f1", "link_f1", "antecedent_f1", "narrative_f1")] == [0, 0, 0, 0]


@pytest.mark.parametrize("seed", range(3))
def test_classification_metrics_equal_scikit_learn(seed):
    gold = create_records(60)
    predicted = [
        faulty
        | {
            "segments": [
                segment | {"stage": random.Random(seed + index).choice(["none", "resolution", "coda"])}
                for segment in record["segments"]
            ]
        }
        for index, (record, faulty) in enumerate(zip(gold, corrupt_records(gold, seed), strict=True))
    ]
    metrics = compute_metrics(*([parse_annotation(record) for record in records] for records in (gold, predicted)))
    stages = [
        [segment["stage"] for record in records for segment in record["segments"]] for records in (gold, predicted)
    ]
    assert metrics["stage_macro_f1"] == pytest.approx(f1_score(*stages, average="macro", labels=sorted(set(stages[0]))))
    assert metrics["stage_accuracy"] == pytest.approx(f1_score(*stages, average="micro"))
    narratives = [[record["is_narrative"] for record in records] for records in (gold, predicted)]
    assert metrics["narrative_f1"] == pytest.approx(f1_score(*narratives))


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_equals_the_reference_scorer(seed, shared_directory, run_evaluate, tmp_path):
    reference = runpy.run_path(str(shared_directory / "tools" / "score.py"))
    with open(shared_directory / "labels" / "train.jsonl") as lines:
        gold = [json.loads(next(lines)) for _ in range(150)]
    gold_path = write_records(tmp_path / "gold.jsonl", gold)
    predicted_path = write_records(tmp_path / "predicted.jsonl", corrupt_records(gold, seed)[5:])
    expected = reference["compute_metrics"](*map(reference["read_labels"], (gold_path, predicted_path)))
    tables = run_evaluate("--labels", gold_path, "--predictions", predicted_path, "--resamples=0")
    actual = {name: row["value"] for name, row in index_rows(tables["metrics"], "metric").items()} | tables["posts"][0]
    assert {name: round(actual[name], 3) for name in expected} == expected
