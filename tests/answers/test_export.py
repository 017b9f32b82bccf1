import csv
from pathlib import Path

import networkx
import pytest

from pipelines import export
from tests.answers.runs import create_adverse_event, write_run
from udfs.errors import UsageError


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_graphml_has_every_node_and_edge_with_typed_attributes(run_directory, run_query):
    export.main([run_directory])
    graph = networkx.read_graphml(Path(run_directory, "exports", "graph.graphml"))
    edges = run_query(run_directory, "--sql=SELECT source_id, target_id FROM edges")
    assert graph.is_directed()
    assert set(graph) == {row["node_id"] for row in run_query(run_directory, "--sql=SELECT node_id FROM nodes")}
    assert sorted(graph.edges()) == sorted(tuple(edge.values()) for edge in edges)
    node = graph.nodes["rationing:0"]
    assert (node["label"], node["brand"], node["start_char"], node["is_quoted"]) == (
        "insulin glargine",
        "Lantus",
        4,
        False,
    )
    assert graph.edges["rationing:0", "rationing:1"]["score"] == 0.95
    assert graph.nodes["hostile:0"]["text"].startswith(
        '=HYPERLINK("x") </script><img src=x onerror=alert(1)> > &amp; \'); -- \ufffd'
    )


def test_graphml_of_one_thread(run_directory, tmp_path):
    export.main([run_directory, "--thread=rationing", f"--output={tmp_path}/story.graphml"])
    labels = networkx.get_node_attributes(networkx.read_graphml(tmp_path / "story.graphml"), "label")
    assert sorted(labels.values()) == ["Ketoacidosis", "insulin glargine", "narrator", "went to the ER"]


def test_neo4j_files_have_import_headers_and_no_formula(run_directory, tmp_path):
    export.main([run_directory, "--format=neo4j", f"--output={tmp_path}"])
    nodes = {node["node_id:ID"]: node for node in read_csv(tmp_path / "nodes.csv")}
    edges = {(edge[":START_ID"], edge[":END_ID"]): edge for edge in read_csv(tmp_path / "edges.csv")}
    assert {node_id for edge in edges for node_id in edge} <= set(nodes)
    assert (edges["rationing:1", "rationing:2"][":TYPE"], edges["rationing:1", "rationing:2"]["score:double"]) == (
        "TRIGGERS",
        "0.95",
    )
    assert (nodes["rationing:0"][":LABEL"], nodes["rationing:0"]["ingredient_names:string[]"]) == (
        "ACTION",
        "insulin glargine",
    )
    assert nodes["hostile:0"]["text"].startswith("'=")


@pytest.mark.parametrize(("arguments", "min_authors"), [([], 5), (["--min_authors=6"], 6)])
def test_aggregates_have_no_text_id_or_small_count(arguments, min_authors, run_directory, tmp_path):
    export.main([run_directory, "--format=aggregates", f"--output={tmp_path}", *arguments])
    content = "".join(path.read_text() for path in tmp_path.iterdir())
    for secret in ("gave me", "post00", "rationing:", "ozempicnausea", "HYPERLINK", "/home/private", run_directory):
        assert secret not in content
    counts = [
        int(value)
        for path in tmp_path.glob("*.csv")
        for row in read_csv(path)
        for name, value in row.items()
        if value and (name.endswith("_count") or name in "abcd")
    ]
    assert min(counts) == min_authors
    (treatment,) = read_csv(tmp_path / "treatments.csv")
    assert (treatment["rated_count"], treatment["helped_count"]) == ("13", "8" if min_authors == 5 else "")
    assert (treatment["helped_share"] == "") == (min_authors == 6)
    methods = (tmp_path / "methods.md").read_text()
    for expected in (
        "model123",
        "vocabulary456",
        "| 0.61 |",
        "| records read | 49 |",
        "CREATE OR REPLACE TEMP TABLE evidence",
    ):
        assert expected in methods


def test_suppressed_cell_cannot_be_computed_from_another_row(tmp_path):
    events = (
        [("metformin", "nausea")] * 6
        + [("metformin", "diarrhea")] * 2
        + [("ozempic", "nausea")] * 7
        + [("ozempic", "diarrhea")] * 5
    )
    directory = write_run(
        tmp_path / "run", [create_adverse_event(*event, f"Day {index}.") for index, event in enumerate(events)]
    )
    export.main([directory, "--format=aggregates", f"--output={tmp_path}/public"])
    rows = read_csv(tmp_path / "public" / "adverse_events.csv")
    assert [(row["author_count"], row["b"], row["c"], row["d"], row["ror"]) for row in rows] == [
        (count, "", "", "", "") for count in "765"
    ]
    assert "no measured accuracy" in (tmp_path / "public" / "methods.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--min_authors=3"], "--min_authors does not apply to --format=graphml"),
        (["--format=bigquery"], "needs --dataset"),
        (["--format=neo4j", "--output=gs://bucket/graph"], "needs a local --output"),
    ],
)
def test_invalid_flags_are_refused(arguments, message, run_directory):
    with pytest.raises(UsageError, match=message):
        export.main([run_directory, *arguments])
