import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.evaluation.posts import corrupt_records, create_record, create_records, index_rows, write_records
from udfs.errors import UsageError


@pytest.fixture
def score_records(run_evaluate, tmp_path):
    def score(gold, predicted, *flags):
        gold_path, predicted_path = (
            write_records(tmp_path / "a.jsonl", gold),
            write_records(tmp_path / "b.jsonl", predicted),
        )
        return run_evaluate("--labels", gold_path, "--predictions", predicted_path, "--resamples=50", *flags)

    return score


def test_report_of_a_wrong_effect_and_a_reversed_link(score_records, tmp_path):
    predicted = create_record(0)
    del predicted["text"]
    predicted["spans"][2]["assertion"] = "negated"
    predicted["links"][0] |= {"score": 0.9, "triplet_score": 0.7}
    predicted["links"][1] = {"source_id": "A2", "target_id": "O2", "score": 0.8}
    tables = score_records([create_record(0)], [predicted], "--errors", tmp_path / "errors.jsonl")
    classes = index_rows(tables["classes"], "task", "class")
    assert [classes["link", "RESULTS_IN"][name] for name in ("precision", "recall", "gold")] == [0.5, 1, 1]
    assert classes["triplet", "adverse_event"]["recall"] == classes["triplet", "no_adverse_event"]["precision"] == 0
    assert {row["task"]: row["ece"] for row in tables["calibration"]} == pytest.approx({"link": 0.45, "triplet": 0.7})
    dimensions = {row["dimension"]: row["value"] for row in reversed(tables["narrative_blindness"])}
    assert dimensions == {"structural": 1, "agentive": 1, "causal": 0.5, "temporal": 0, "interpretive": 1}
    errors = [json.loads(line) for line in (tmp_path / "errors.jsonl").read_text().splitlines()]
    assert [errors[0][name] for name in ("post_id", "task", "gold", "predicted")] == ["p0", "link", None, "RESULTS_IN"]
    assert [item["text"] for item in errors[0]["ranges"]] == ["stopped it", "vomiting"]
    assert {error["task"] for error in errors} == {"link", "link_direction", "triplet", "assertion"}


def test_intervals_contain_the_value_and_repeat_with_the_seed(score_records):
    gold = create_records(80)
    tables = score_records(gold, corrupt_records(gold, 0))
    row = index_rows(tables["metrics"], "metric")["span_exact_f1"]
    assert row["ci_low"] < row["value"] < row["ci_high"] < row["ci_low"] + 0.15
    assert tables == score_records(gold, corrupt_records(gold, 0))


def test_missing_predictions_are_counted_and_scored_as_empty(score_records):
    tables = score_records([create_record(0), create_record(1)], [create_record(0), create_record(9)])
    assert tables["posts"][0]["missing_prediction_count"] == 1
    assert index_rows(tables["metrics"], "metric")["measurement_recall"]["value"] == 0.5


def test_only_the_labelled_parts_are_scored(score_records):
    gold = {"id": "p0", "text": create_record(0)["text"], "is_narrative": True}
    assert [row["metric"] for row in score_records([gold], [create_record(0)])["metrics"]] == ["narrative_f1"]


def test_bundled_model_finds_plain_spans_at_unchanged_offsets(run_evaluate, tmp_path):
    text = "Fish &amp; chips aside, I took metformin 500mg and it gave me nausea."
    spans = [
        {"type": span_type, "start": text.index(words), "end": text.index(words) + len(words)}
        for span_type, words in (("ACTION", "took metformin"), ("OUTCOME", "nausea"))
    ]
    dose = {"measurement_type": "dose", "value": 500, "unit": "mg", "start": 41, "end": 46}
    record = {"text": text, "spans": spans, "links": [{"source_id": 0, "target_id": 1}], "measurements": [dose]}
    tables = run_evaluate("--labels", write_records(tmp_path / "labels.jsonl", [record]), "--resamples=0")
    metrics = {row["metric"]: row["value"] for row in tables["metrics"]}
    assert [metrics[f"{name}_f1"] for name in ("span_exact_outcome", "link", "measurement")] == [1, 1, 1]
    assert [row["task"] for row in tables["calibration"]] == ["span_exact", "link"]


def test_comparison_pairs_the_resamples(run_evaluate, label_path, tmp_path):
    faulty_path = write_records(tmp_path / "faulty.jsonl", corrupt_records(create_records(48), 0))
    tables = run_evaluate("compare", faulty_path, faulty_path, "--labels", label_path, "--resamples=30")
    assert {(row["ci_low"], row["ci_high"]) for row in tables["metrics"]} == {(0, 0)}
    tables = run_evaluate("compare", label_path, faulty_path, "--labels", label_path, "--resamples=30")
    row = index_rows(tables["metrics"], "metric")["span_exact_f1"]
    assert 0 < row["ci_low"] < row["difference"] == 1 - row["second"]
    assert (tables["mcnemar"][0]["only_second"], tables["mcnemar"][0]["p_value"] < 0.001) == (0, True)


def test_agreement_between_two_label_files(run_evaluate, tmp_path):
    """The narrative labels are Krippendorff's binary example, whose alpha is 0.095."""
    paths = [
        write_records(
            tmp_path / f"{values}.jsonl",
            [create_record(index) | {"is_narrative": value == "1"} for index, value in enumerate(values)],
        )
        for values in ("01000000101", "1110010000")
    ]
    tables = run_evaluate("agreement", "--labels", *paths)
    rows = index_rows(tables["agreement"], "task")
    assert tables["posts"] == [{"post_count": 11, "shared_post_count": 10}]
    assert rows["narrative"]["alpha"] == pytest.approx(0.095, abs=5e-4)
    assert [rows[task]["alpha"] for task in ("bio_tag", "link", "stage", "valence")] == [1, 1, 1, None]
    assert rows["link"]["units"] == 10 * 4


def test_agreement_refuses_different_texts(run_evaluate, label_path, tmp_path):
    with pytest.raises(UsageError, match="'p0' has different texts"):
        run_evaluate("agreement", "--labels", label_path, write_records(tmp_path / "b", [create_record(1, id="p0")]))


@pytest.mark.parametrize(
    ("gold", "predicted", "flags", "message"),
    [
        ([create_record(0)] * 2, [create_record(0)], [], "the id 'p0' occurs 2 times"),
        ([create_record(0)], [create_record(0)] * 2, [], "line 2: the id 'p0' is repeated"),
        ([create_record(0)], [create_record(1)], [], "has no post with the id"),
        ([create_record(0)], [{"spans": []}], [], "line 1: missing field 'id'"),
        ([create_record(0)], [create_record(0, narrative_score=7)], [], "narrative_score 7 is not between 0 and 1"),
        ([create_record(0, measurements=[{"value": 3}])], [create_record(0)], [], "measurements of the post 'p0'"),
        ([{"id": "p0", "text": "No labels."}], [{"id": "p0"}], [], "has no label to score"),
        ([create_record(0)], [create_record(0)], ["--model=model"], "exclude each other"),
    ],
)
def test_invalid_input_is_refused(score_records, gold, predicted, flags, message):
    with pytest.raises(UsageError, match=message):
        score_records(gold, predicted, *flags)


def test_error_list_never_overwrites_the_labels(run_evaluate, label_path):
    with pytest.raises(UsageError, match="would overwrite"):
        run_evaluate("--labels", label_path, "--errors", label_path)


def test_scoring_imports_no_optional_dependency(label_path):
    script = (
        "import sys; from pipelines.evaluate import main; main(sys.argv[1:]); "
        "print(sorted({'apache_beam', 'nltk', 'scipy', 'sklearn', 'statsmodels', 'torch'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "--labels", label_path, "--resamples=5", "--device=cpu"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2])
    assert "## narrative_blindness" in result.stdout
    assert result.stdout.endswith("[]\n")
