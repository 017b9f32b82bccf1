import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from beam_aao.queries.catalog import QUERIES
from pipelines import export, query, report
from tests.answers.conftest import HOSTILE_COMMUNITY, HOSTILE_TEXT
from tests.answers.runs import write_run
from udfs.errors import UsageError

HOSTILE_SQL = "SELECT text, -1 AS number FROM posts WHERE post_id = 'hostile'"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("OZEMPIC", {"semaglutide"}),
        ("semaglutide", {"semaglutide"}),
        ("glp1 agonist", {"semaglutide"}),
        ("GLP-1", {"semaglutide"}),
        ("biguanides", {"metformin"}),
        ("Wegovy", {"semaglutide"}),
    ],
)
def test_drug_is_found_by_brand_ingredient_or_class(name, expected, run_directory, run_query):
    assert {row["drug"] for row in run_query(run_directory, "adverse_events", "--drug", name)} == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["adverse_events", "--drug=ozempiqq"], "did you mean 'Ozempic'"),
        (["adverse_events", "--drug='; DROP VIEW posts; --"], "does not occur"),
        (["treatments", "--outcome=migrqine"], "did you mean 'Migraine'"),
        (["trends", "--community=diabetic"], "did you mean 'diabetes'"),
        (["thread_graph", "--thread=it's"], "does not occur"),
        (["thread_graph", "--drug=metformin"], "--drug does not apply to thread_graph"),
        (["--sql=SELECT 1", "--min_score=0"], "--min_score needs a query name"),
        (["trends", "--sql=SELECT 1"], "either --sql or a query name"),
        (["trends", "--min_score=nan"], "from 0 to 1"),
        (["trends", "--min_score=high"], "from 0 to 1"),
        (["trends", "--limit=0"], "positive integer"),
        (["adverse_events", "--row=5"], "past the last row"),
        (["--sql=SELECT missing FROM posts"], "missing"),
    ],
)
def test_invalid_arguments_are_refused_in_one_line(arguments, message, run_directory):
    with pytest.raises(UsageError, match=message) as error:
        query.main([run_directory, *arguments])
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(("command", "arguments"), [(query, ["trends"]), (report, []), (export, [])])
def test_foreign_and_unfinished_directories_are_refused_by_name(command, arguments, tmp_path):
    with pytest.raises(UsageError, match=f"{tmp_path} has no manifest.json"):
        command.main([str(tmp_path), *arguments])
    (tmp_path / "_staging").mkdir()
    (tmp_path / "_staging" / "part").touch()
    with pytest.raises(UsageError, match=f"{tmp_path} is unfinished"):
        command.main([str(tmp_path), *arguments])
    assert [path.name for path in tmp_path.iterdir()] == ["_staging"]


def test_only_listed_shards_are_read_and_all_must_be_intact(run_directory, tmp_path, run_query):
    directory = shutil.copytree(run_directory, tmp_path / "run")
    shard = directory / "posts" / "part-1.parquet"
    shutil.copy(shard, directory / "posts" / "stale.parquet")
    assert run_query(str(directory), "--sql=SELECT count(*) AS count FROM posts") == [{"count": 48}]
    shard.write_bytes(shard.read_bytes()[:100])
    with pytest.raises(UsageError, match=r"part-1\.parquet"):
        run_query(str(directory), "trends")
    shard.unlink()
    with pytest.raises(UsageError, match=r"posts/part-1\.parquet' is missing"):
        run_query(str(directory), "trends")
    manifest = json.loads((directory / "manifest.json").read_text())
    (directory / "manifest.json").write_text(json.dumps(manifest | {"shards": {}}))
    with pytest.raises(UsageError, match="lists no shard of the table posts"):
        run_query(str(directory), "trends")


@pytest.mark.parametrize("name", QUERIES)
def test_shown_sql_reproduces_the_rows_and_each_row_has_evidence(name, run_directory, run_query, capsys):
    rows = run_query(run_directory, name)
    query.main([run_directory, name, "--show_sql"])
    assert run_query(run_directory, f"--sql={capsys.readouterr().out}") == rows != []
    assert {item["row"] for item in run_query(run_directory, name, "--evidence")} == set(range(1, len(rows) + 1))


def test_directory_alone_lists_the_queries(run_directory, capsys):
    query.main([run_directory])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(QUERIES)


def test_run_without_posts_gives_no_rows(tmp_path, run_query):
    directory = write_run(tmp_path, [])
    assert [run_query(directory, name) for name in QUERIES] == [[]] * len(QUERIES)


def test_evidence_of_one_row_has_its_sentences(run_directory, run_query):
    evidence = run_query(run_directory, "adverse_events", "--row=2")
    assert len(evidence) == 9
    assert {(item["drug"], item["spans"], item["sentences"]) for item in evidence} == {
        ("semaglutide", "ozempic | nausea", "ozempic gave me nausea.")
    }


def test_table_is_limited_and_says_so(run_directory, capsys):
    query.main([run_directory, "adverse_events", "--limit=1"])
    output = capsys.readouterr()
    header, _, row = output.out.splitlines()
    assert header.split()[:5] == ["row", "drug", "event", "author_count", "ror"]
    assert row.split()[:5] == ["1", "metformin", "Diarrhea", "12", "3.60"]
    assert "3 more rows" in output.err


def test_text_stays_text_in_every_format(run_directory, run_query, capsys):
    assert run_query(run_directory, "--sql", HOSTILE_SQL)[0]["text"].endswith(HOSTILE_TEXT)
    outputs = {}
    for output_format in ("table", "csv", "json"):
        query.main([run_directory, "--sql", HOSTILE_SQL, f"--format={output_format}"])
        outputs[output_format] = capsys.readouterr().out
        assert not set("\x1b\x07\u202e") & set(outputs[output_format])
        assert "</script><img src=x onerror=alert(1)>" in outputs[output_format]
    (row,) = csv.DictReader(io.StringIO(outputs["csv"]))
    assert (row["text"][:11], row["number"]) == ("'=HYPERLINK", "-1")
    assert run_query(run_directory, "trends", "--community", HOSTILE_COMMUNITY)[0]["post_count"] == 1


def test_json_has_plain_numbers_and_iso_timestamps(run_directory, run_query):
    sql = "SELECT sum(1) AS total, 1.5 AS share, 'nan'::DOUBLE AS undefined, min(created_at) AS first FROM posts"
    assert run_query(run_directory, "--sql", sql) == [
        {"total": 48, "share": 1.5, "undefined": None, "first": "2024-01-01T00:00:00+00:00"}
    ]


def test_command_ends_quietly_when_its_reader_closes_the_pipe(run_directory):
    arguments = [sys.executable, "-m", "pipelines.query", run_directory, "--format=csv", "--sql=FROM range(1000000)"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=Path(__file__).parents[2]
    ) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert process.stderr.read() == b""
