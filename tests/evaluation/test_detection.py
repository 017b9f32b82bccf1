import csv
import json
from html.parser import HTMLParser

import pytest

from beam_aao.detection.datasets import read_detection_posts
from beam_aao.detection.importance import Explanation, aggregate_weights, explain_text, select_extremes
from beam_aao.detection.preprocessing import extract_terms
from pipelines import explain
from tests.evaluation.posts import create_records, index_rows
from udfs.annotations import Annotation
from udfs.errors import UsageError

ROWS = [(record["text"], int(record["is_narrative"]), record["source"]) for record in create_records(48)]


def write_csv(path, rows, encoding="utf-8", delimiter=","):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "label", "source"), *rows])
    return str(path)


@pytest.fixture
def csv_path(tmp_path):
    return write_csv(tmp_path / "posts.csv", ROWS)


@pytest.fixture
def run_explain(capsys):
    def run(*arguments):
        explain.main([*map(str, arguments), "--format=json"])
        return json.loads(capsys.readouterr().out)

    return run


class AdditiveDetector:
    """Has known word effects, which LIME must recover."""

    def annotate(self, texts):
        return [Annotation(narrative_score=0.4 + 0.3 * ("she" in text) - 0.2 * ("study" in text)) for text in texts]


class PageParser(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_preprocessing_keeps_pronouns_and_removes_urls_and_other_stop_words():
    text = "She told ME that the Tumors shrank, and I'm glad: https://example.org/a-story"
    assert extract_terms(text) == ["she", "tell", "me", "tumor", "shrink", "i", "glad"]


def test_spreadsheet_csv_gives_the_same_posts_as_a_clean_one(csv_path, tmp_path):
    rows = [(text, " TRUE" if label else "No", source) for text, label, source in ROWS]
    saved_path = write_csv(tmp_path / "saved.csv", rows, encoding="utf-8-sig", delimiter=";")
    for path in (csv_path, saved_path):
        posts = read_detection_posts(path)
        assert [(post.text, post.annotation.is_narrative, post.record["source"]) for post in posts] == ROWS


def test_classical_detectors_separate_stories_from_announcements(run_evaluate, csv_path):
    tables = run_evaluate("detection", "--labels", csv_path, "--test_share=0.3", "--resamples=20")
    rows = index_rows(tables["detection"], "detector")
    baseline = rows.pop("always_narrative")
    assert (baseline["recall"], baseline["precision"]) == (1, baseline["gold"] / 15)
    assert baseline["precision"] < 1
    assert {name: row["f1"] for name, row in rows.items()} == dict.fromkeys(
        ("naive_bayes", "logistic_regression", "svm", "svm_trigram"), 1
    )


def test_fine_tuned_encoder_and_bundled_model_are_detectors(run_evaluate, csv_path, encoder_directory):
    detectors = ("--detectors", f"encoder:{encoder_directory}", "model")
    flags = ("--test_share=0.3", "--epochs=8", "--learning_rate=0.01", "--device=cpu", "--resamples=0")
    rows = run_evaluate("detection", "--labels", csv_path, *detectors, *flags)["detection"]
    assert [row["f1"] > 0.9 for row in rows] == [True, True]


def test_generalization_leaves_out_and_upsamples_each_source(run_evaluate, tmp_path):
    rows = [(text, 1 - label if source == "site2" else label, source) for text, label, source in ROWS]
    path = write_csv(tmp_path / "posts.csv", rows)
    tables = run_evaluate("generalization", "--labels", path, "--detectors=svm_trigram", "--resamples=0")
    sizes = {row["split"]: (row["train_posts"], row["test_posts"]) for row in tables["leakage"]}
    assert (len(sizes), sizes["without_site0"], sizes["only_site0"]) == (6, (32, 16), (2 * 16, 32))
    scores = {row["split"]: row["f1"] for row in tables["detection"]}
    assert (scores["without_site2"], scores["only_site2"], scores["only_site0"]) == pytest.approx((0, 0, 0.6))


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ([*ROWS[:3], ("A text.", "maybe", "a")], ["detection"], "line 5: unknown label"),
        ([("Two\nlines.", 1, "a"), (" ", 1, "a")], ["detection"], "line 4: text is empty"),
        ([], ["detection"], "posts.csv"),
        ([row for row in ROWS if row[1]], ["detection"], "one class only"),
        (ROWS[:4], ["detection"], "too few groups|one class only"),
        (ROWS, ["detection", "--detectors=forest"], "unknown detector 'forest'"),
        ([(text, label, "a") for text, label, _ in ROWS], ["generalization"], "needs two sources"),
        ([*ROWS, ("A text.", 1, "")], ["generalization"], "has no source"),
        ([*ROWS, ("A text.", 1, "site9")], ["generalization"], "one class only: 'only_site9'"),
    ],
)
def test_invalid_input_is_refused_before_training(run_evaluate, tmp_path, rows, arguments, message):
    with pytest.raises(UsageError, match=message):
        run_evaluate(*arguments, "--labels", write_csv(tmp_path / "posts.csv", rows))


def test_csv_without_a_label_column_is_refused(tmp_path):
    (tmp_path / "posts.csv").write_text("text,class\nA text.,1\n")
    with pytest.raises(UsageError, match="has no column 'label'"):
        read_detection_posts(str(tmp_path / "posts.csv"))


def test_label_file_gives_the_same_posts_as_a_csv(label_path):
    posts = read_detection_posts(label_path)
    assert [(post.text, post.annotation.is_narrative, post.record["source"]) for post in posts] == ROWS
    assert {post.layers for post in posts} == {frozenset(["narrative"])}


def test_lime_recovers_known_word_effects():
    explanation = explain_text(AdditiveDetector(), "then she joined a study on sleep", 5000, 3, seed=0)
    assert explanation.score == pytest.approx(0.5)
    assert list(explanation.weights)[:2] == ["she", "study"]
    assert list(explanation.weights.values()) == pytest.approx([0.3, -0.2, 0], abs=0.005)


def test_gale_averages_over_the_texts_in_which_a_word_has_weight():
    weights = [{"She": 0.3, "the": 0.0009}, {"she": -0.1, "study": -0.2}, {"she": 0.0005}]
    words = aggregate_weights([Explanation(1, item) for item in weights], min_text_count=1)
    assert words["she"] == {"word": "she", "mean_weight": pytest.approx(0.1), "importance": 0.2, "texts": 2}
    assert list(words) == ["she", "study"]
    assert list(aggregate_weights([Explanation(1, item) for item in weights], min_text_count=2)) == ["she"]


@pytest.mark.parametrize(("count", "expected"), [(1, [4, 0]), (2, [4, 3, 1, 0]), (3, [4, 3, 2, 1, 0])])
def test_extremes_list_no_row_twice(count, expected):
    assert [
        row["value"] for row in select_extremes([{"value": value} for value in range(5)], "value", count)
    ] == expected


def test_page_shades_words_and_keeps_markup_as_text(run_explain, csv_path, tmp_path):
    text, page_path = "She stopped the study <script>alert(1)</script>", tmp_path / "page.html"
    run_explain("--text", text, "--detectors=logistic_regression", "--labels", csv_path, "--output", page_path)
    page = PageParser(page_path.read_text())
    assert text in page.text
    assert "script" not in [tag for tag, _ in page.tags]
    shaded = [attributes["class"] for tag, attributes in page.tags if tag == "mark" and "title" in attributes]
    assert (shaded[0], shaded[1], shaded[3]) == ("positive", "positive", "negative")


def test_bundled_model_is_explained_by_default(run_explain, tmp_path):
    text = "I started metformin last year, then I got sick and I quit."
    tables = run_explain("--text", text, "--samples=60", "--device=cpu", "--output", tmp_path / "page.html")
    assert tables["prediction"][0]["narrative_score"] > 0.5
    assert tables["importance"][0]["mean_weight"] > 0.02


def test_difference_between_two_detectors_over_a_set(run_explain, csv_path, tmp_path):
    texts_path = write_csv(tmp_path / "texts.csv", [*ROWS[:8], ("?!", 0, "a"), ("long " * 2001, 0, "a")])
    detectors = ("--detectors", "logistic_regression", "always_narrative", "--labels", csv_path)
    tables = run_explain("--texts", texts_path, *detectors, "--samples=300", "--min_texts=2", "--top=20")
    assert tables["texts"] == [{"explained_texts": 8, "skipped_texts": 2}]
    importance, difference = index_rows(tables["importance"], "word"), index_rows(tables["difference"], "word")
    assert importance["she"]["texts"] == 6
    assert difference["she"]["difference"] == importance["she"]["mean_weight"] > 0 > difference["study"]["difference"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text=..."], "no text with a word"),
        (["--text=a", "--samples=1"], "--samples must be at least 2"),
        (["--text=a", "--detectors=svm"], "needs --labels"),
        (["--text=a", "--detectors", "svm", "svm"], "two different ones"),
        (["--text=a", "--model=missing"], "missing"),
    ],
)
def test_invalid_explain_arguments_are_refused(run_explain, arguments, message):
    with pytest.raises(UsageError, match=message):
        run_explain(*arguments)
