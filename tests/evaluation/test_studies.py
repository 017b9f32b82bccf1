import random
from pathlib import Path

import pytest

from beam_aao.evaluation.builder_studies import summarize_ablation, summarize_folds
from beam_aao.evaluation.experiments import Result
from beam_aao.evaluation.splits import count_leakage, create_folds, create_holdout_split
from tests.evaluation.posts import create_record, create_records, index_rows, write_records
from udfs.errors import UsageError
from udfs.label_format import parse_labelled_post

TRAINING_FLAGS = ("--learning_rate=0.01", "--device=cpu")


def create_result(correct_count, task="tone"):
    """Return a result whose two classes both have F1 `correct_count` / 10."""
    rows = [(task, a, b, correct_count if a == b else 10 - correct_count) for a in "xy" for b in "xy"]
    return Result("", {}, rows, {}, [])


@pytest.mark.parametrize("seed", range(5))
def test_splits_partition_the_posts_and_share_no_thread_or_text(seed):
    generator = random.Random(seed)
    records = [
        {"id": index, "thread_id": f"t{generator.randrange(100)}", "text": f"Text {generator.randrange(300)}"}
        for index in range(120)
    ]
    records[0]["text"] = f" {records[1]['text'].upper()}"
    posts = [parse_labelled_post(record) for record in records]
    folds = create_folds(posts, 5, seed)
    assert sorted(int(post.post_id) for fold in folds for post in fold.test_posts) == list(range(120))
    for split in (*folds, create_holdout_split(posts, 0.2, seed)):
        assert len(split.train_posts) + len(split.test_posts) == 120
        assert (posts[0] in split.test_posts) == (posts[1] in split.test_posts)
        assert not {post.thread_id for post in split.train_posts} & {post.thread_id for post in split.test_posts}
        assert count_leakage(split)["shared_texts"] == 0


def test_leakage_between_files_is_counted_and_left_out_of_training(run_evaluate, label_path, tmp_path):
    test_records = [create_record(0), create_record(4, id="copy", thread_id="other"), create_record(100)]
    test_path = write_records(tmp_path / "test.jsonl", test_records)
    [row] = run_evaluate("leakage", "--labels", label_path, "--test_labels", test_path)["leakage"]
    assert (row["shared_threads"], row["shared_texts"]) == (1, 2)
    [row] = run_evaluate("holdout", "--labels", label_path, "--test_labels", test_path, "--systems=tfidf")["leakage"]
    assert (row["train_posts"], row["shared_threads"], row["shared_texts"]) == (45, 0, 0)


def test_cross_validation_of_the_tfidf_baseline(run_evaluate, label_path):
    tables = run_evaluate("cross_validate", "--labels", label_path, "--systems=tfidf", "--max_posts=40")
    rows = index_rows(tables["cross_validation"], "metric")
    assert (rows["span_exact_f1"]["mean"], rows["stage_macro_f1"]["mean"], rows["stage_macro_f1"]["folds"]) == (1, 1, 5)
    assert "link_f1" not in rows
    assert sum(row["test_posts"] for row in tables["leakage"]) == 40


def test_cross_validation_accepts_sentence_labels_alone(run_evaluate, tmp_path):
    records = [{key: record[key] for key in ("text", "segments")} for record in create_records(24)]
    path = write_records(tmp_path / "labels.jsonl", records)
    rows = run_evaluate("cross_validate", "--labels", path, "--systems=tfidf", "--folds=2")["cross_validation"]
    means = {row["metric"]: row["mean"] for row in rows}
    assert (means["tone_accuracy"], "span_exact_f1" in means) == (1, False)


def test_fold_summary_uses_the_population_standard_deviation():
    rows = summarize_folds({"crf": {"fold1": create_result(6), "fold2": create_result(8)}})["cross_validation"]
    row = index_rows(rows, "metric")["tone_macro_f1"]
    assert (row["mean"], row["sd"]) == pytest.approx((0.7, 0.1))


def test_ablation_summary_subtracts_single_task_from_multitask():
    results = {
        name: {f"fold{index}": create_result(count) for index, count in enumerate(counts)}
        for name, counts in {"multitask": (6, 7, 8), "tone": (5, 5, 5)}.items()
    }
    [row] = summarize_ablation(results)["ablation"]
    assert (row["difference"], row["t"], row["ci_low"]) == pytest.approx((0.2, 12**0.5, -0.0484), abs=1e-4)


def test_stored_results_are_reused_only_for_the_same_labels(run_evaluate, label_path, tmp_path):
    output_directory = tmp_path / "results"
    arguments = ("cross_validate", "--labels", label_path, "--systems=tfidf", "--folds=2", "--output", output_directory)
    assert run_evaluate(*arguments, "--only=*.fold2") == {"stored": [{"experiment": "tfidf.fold2"}]}
    [path] = output_directory.iterdir()
    inode, content = path.stat().st_ino, path.read_text()
    assert "metformin" not in content
    assert run_evaluate(*arguments) == run_evaluate(*arguments[:-2])
    assert path.stat().st_ino == inode
    Path(label_path).write_text(Path(label_path).read_text().replace("anxious", "skeptical"))
    run_evaluate(*arguments)
    assert "skeptical" in path.read_text()


def test_holdout_trains_with_and_without_the_crf(run_evaluate, label_path, encoder_directory):
    arguments = ("--labels", label_path, "--encoder", encoder_directory, "--test_share=0.25", "--resamples=20")
    tables = run_evaluate("holdout", *arguments, "--epochs=12", *TRAINING_FLAGS)
    types = index_rows(tables["span_types"], "system", "type")
    assert min(row["span_exact_f1"] for row in tables["spans"]) > 0.6
    assert types["crf", "micro"]["gold"] == 3 * types["tfidf", "AGENT"]["gold"] > 0
    for row in tables["mcnemar"]:
        recall_difference = types["crf", "micro"]["recall"] - types[row["second"], "micro"]["recall"]
        assert row["only_first"] - row["only_second"] == round(recall_difference * types["crf", "micro"]["gold"])


def test_ablation_trains_each_labelled_task_alone(run_evaluate, encoder_directory, tmp_path):
    records = [
        {key: record[key] for key in ("id", "text")}
        | {"segments": [{key: item[key] for key in ("start", "end", "stage", "tone")} for item in record["segments"]]}
        for record in create_records(24)
    ]
    arguments = ("--labels", write_records(tmp_path / "labels.jsonl", records), "--encoder", encoder_directory)
    rows = run_evaluate("ablation", *arguments, "--folds=2", "--epochs=5", *TRAINING_FLAGS)["ablation"]
    assert [(row["task"], row["df"]) for row in rows] == [("stage", 1), ("tone", 1)]
    assert min(row[name] for row in rows for name in ("multitask_f1", "single_task_f1")) > 0.5


def replace_item(key, **fields):
    record = create_record(50)
    record[key][-1] |= fields
    return [*create_records(20), record]


@pytest.mark.parametrize(
    ("records", "arguments", "message"),
    [
        (create_records(8), ["cross_validate"], "too few groups: the posts form 4 by thread_id, and 5 are needed"),
        (create_records(2), ["holdout"], "too few groups"),
        ([create_record(index, False) for index in range(20)], ["holdout"], "spans needs two classes"),
        ([create_record(index, False) for index in range(20)], ["ablation"], r"stage needs two classes.*\['none'\]"),
        ([{"text": f"Post {index}."} for index in range(9)], ["ablation"], "needs labels for two or more"),
        (replace_item("segments", tone="ironic"), ["ablation"], "line 21: unknown tone 'ironic'"),
        (replace_item("spans", end=999), ["cross_validate"], "line 21: span .* outside its text"),
        (create_records(20), ["cross_validate"], "needs --encoder"),
        (create_records(20), ["cross_validate", "--folds=1"], "--folds must be at least 2"),
        (create_records(20), ["cross_validate", "--folds=-3"], "expected an integer from 1"),
        (create_records(20), ["cross_validate", "--learning_rate=nan"], "between 0 and 1"),
        (create_records(20), ["holdout", "--test_share=1"], "--test_share must be"),
        (create_records(20), ["holdout", "--systems=bert"], "unknown system 'bert'"),
        (create_records(20), ["holdout", "--systems=tfidf", "--only=tfidf*"], "--only needs --output"),
        (create_records(20), ["cross_validation"], "unknown study"),
    ],
)
def test_invalid_input_is_refused_before_training(run_evaluate, tmp_path, records, arguments, message):
    with pytest.raises(UsageError, match=message):
        run_evaluate(*arguments, "--labels", write_records(tmp_path / "labels.jsonl", records))
