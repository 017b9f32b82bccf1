"""The studies that read the output of `full`, and the summary of ratings."""

import json

import pyarrow.parquet as pq
import pytest

from beam_aao.runs.manifest import FORMAT_NAME, FORMAT_VERSION
from schemas.tables import SCHEMA_VERSION
from tests.evaluation.posts import create_records, index_rows, write_records
from udfs.concept_links import ConceptLink
from udfs.errors import UsageError
from udfs.graphs.options import GraphOptions
from udfs.graphs.tables import build_tables
from udfs.label_format import parse_annotation
from udfs.posts import Post

MARKUP = " <img src=x onerror=alert(1)>"
# For the spans of a story: agent, action, outcome, agent, action, outcome.
CONCEPT_LINKS = [
    ConceptLink(match_stage=stage, match_score=score)
    for stage, score in ((None, None), ("exact", 1), ("exact", 1), (None, None), (None, None), ("fuzzy", 0.9))
]


def write_run(directory, records):
    """Write the tables that the pipeline builds from perfect predictions."""
    posts = [Post(record["id"], record["text"], record["thread_id"]) for record in records]
    annotations = [parse_annotation(record) for record in records]
    for link in (link for annotation in annotations for link in annotation.links):
        link.score, link.triplet_score = 0.9, 0.75
    tables = build_tables(
        posts, annotations, [CONCEPT_LINKS[: len(item.spans)] for item in annotations], GraphOptions()
    )
    directory.mkdir()
    for name, table in tables.items():
        pq.write_table(table, directory / f"{name}.parquet")
    manifest = {"format": FORMAT_NAME, "format_version": FORMAT_VERSION, "schema_version": SCHEMA_VERSION}
    (directory / "manifest.json").write_text(json.dumps(manifest | {"shards": {n: [f"{n}.parquet"] for n in tables}}))
    return directory


@pytest.fixture
def run_directory(tmp_path):
    return write_run(tmp_path / "run", [record | {"text": record["text"] + MARKUP} for record in create_records(12)])


def test_tables_of_perfect_predictions_score_one(run_evaluate, run_directory, tmp_path):
    label_path = write_records(tmp_path / "labels.jsonl", create_records(8))
    tables = run_evaluate("--labels", label_path, "--predictions", run_directory, "--resamples=0")
    assert [row["metric"] for row in tables["metrics"] if row["value"] != 1] == []
    assert tables["posts"][0]["changed_text_count"] == 8
    errors = {row["task"]: row["ece"] for row in tables["calibration"]}
    assert errors == pytest.approx({"span_exact": 0, "link": 0.1, "triplet": 0.25})


def test_cascade_shares_cover_actions_and_outcomes(run_evaluate, run_directory):
    rows = index_rows(run_evaluate("cascade", run_directory)["cascade"], "stage")
    shares = {stage: row["share"] for stage, row in rows.items()}
    assert shares == {"exact": 0.5, "fuzzy": 0.25, "embedding": 0, "unlinked": 0.25}
    assert rows["fuzzy"]["mean_score"] == pytest.approx(0.9)


def test_graph_sample_is_blank_escaped_and_never_overwritten(run_evaluate, run_directory, tmp_path):
    output_directory = tmp_path / "sample"
    arguments = ("sample_graphs", run_directory, "--output", output_directory, "--graph_count=2")
    assert run_evaluate(*arguments)["sample"][0]["eligible"] == 6
    page = (output_directory / "graphs.html").read_text()
    assert (page.count("<section>"), "<img" in page, "&lt;img" in page) == (2, False, True)
    assert page.count("TRIGGERS") == page.count('class="post"') >= 2
    assert (output_directory / "ratings.csv").read_text() == "graph,coherence,plausibility,comment\n1,,,\n2,,,\n"
    with pytest.raises(UsageError, match="contains no rating"):
        run_evaluate("summarize_ratings", output_directory / "ratings.csv")
    with pytest.raises(UsageError, match="may hold ratings"):
        run_evaluate(*arguments)


def test_run_without_links_has_nothing_to_rate(run_evaluate, tmp_path):
    with pytest.raises(UsageError, match="no graph with a causal link"):
        run_evaluate("sample_graphs", write_run(tmp_path / "run", create_records(4)[3:]), "--output", tmp_path / "out")


def test_rating_summary(run_evaluate, tmp_path):
    (tmp_path / "a.csv").write_text("graph,coherence,plausibility,comment\n1,1,0.9,\n2,0.5,,\n3,0,,unclear\n")
    (tmp_path / "b.csv").write_text("graph;coherence;plausibility;comment\r\n1;1;;\r\n2;0,5;;\r\n3;0,5;;\r\n")
    tables = run_evaluate("summarize_ratings", tmp_path / "a.csv", tmp_path / "b.csv")
    coherence, plausibility = tables["ratings"]
    expected = [2, 3, 7 / 12, 0.3819, 1 - (0.5 / 6) / (8.5 / 30)]
    assert [coherence[name] for name in ("raters", "graphs", "mean", "sd", "alpha")] == pytest.approx(
        expected, abs=1e-4
    )
    assert [plausibility[name] for name in ("raters", "mean", "sd", "alpha")] == [1, 0.9, None, None]
    assert tables["lowest"][0] == {"dimension": "coherence", "graph": 3, "mean": 0.25}


@pytest.mark.parametrize("line", ["2,5,", "2,nan,", "2,,good", "two,1,", "1,0.5,"])
def test_invalid_rating_is_refused_with_its_line(run_evaluate, tmp_path, line):
    (tmp_path / "a.csv").write_text(f"graph,coherence,plausibility\n1,1,1\n{line}\n")
    with pytest.raises(UsageError, match="line 3"):
        run_evaluate("summarize_ratings", tmp_path / "a.csv")
