"""The main job on good and bad input."""

import os
import subprocess
import sys
import threading
from collections import Counter

import pyarrow.parquet as pq
import pytest

from beam_aao.runs import partitions, staging
from beam_aao.runs.manifest import read_manifest
from beam_aao.transforms import inference
from benchmarks.job_control import ROOT_DIRECTORY, find_different_tables
from pipelines import full
from schemas.tables import TABLES
from tests.pipeline.helpers import build_records, read_rows, run_full, write_records
from udfs.errors import UsageError


def test_tables_and_manifest_agree(reference_directory):
    manifest = read_manifest(str(reference_directory))
    assert manifest["counts"]["input_count"] == manifest["counts"]["post_count"] == 120
    assert len(manifest["shards"]["posts"]) == 4
    for name, table in TABLES.items():
        paths = sorted((reference_directory / name).iterdir())
        assert paths == [reference_directory / shard for shard in manifest["shards"][name]]
        assert [pq.read_schema(path) for path in paths] == [table.arrow_schema] * max(1, len(paths))
    assert manifest["counts"]["triplet_count"] == len(read_rows(reference_directory, "triplets")) > 0
    assert {path.name for path in reference_directory.glob("[!.]*")} == {*TABLES, "manifest.json"}


def test_offsets_edges_and_threads_are_consistent(reference_directory):
    texts = {row["post_id"]: row["text"] for row in read_rows(reference_directory, "posts")}
    assert texts == {record["id"]: record["text"] for record in build_records(120)}
    nodes = read_rows(reference_directory, "nodes")
    for node in nodes:
        if node["start_char"] is not None:
            assert texts[node["post_id"]][node["start_char"] : node["end_char"]] == node["text"]
    edges = read_rows(reference_directory, "edges")
    assert {edge[end] for edge in edges for end in ("source_id", "target_id")} <= {node["node_id"] for node in nodes}
    node_counts = Counter(node["thread_id"] for node in nodes)
    graphs = read_rows(reference_directory, "graphs")
    assert [(row["thread_id"], row["post_count"], row["node_count"]) for row in graphs] == [
        (thread_id, 40, node_counts[thread_id]) for thread_id in ("p0", "p1", "p2")
    ]


def test_rows_do_not_depend_on_workers_files_or_partitions(
    reference_directory, output_directory, tmp_path, monkeypatch
):
    monkeypatch.setattr(staging, "MIN_BUFFER_SIZE", 2000)
    monkeypatch.setattr(staging, "MIN_TASK_SIZE", 1)
    monkeypatch.setattr(partitions, "POST_PARTITION_SCALE", 600)
    monkeypatch.setattr(partitions, "THREAD_PARTITION_SCALE", 1)
    records = build_records(120)[::-1]
    for index in range(3):
        write_records(tmp_path / f"{index}.jsonl", records[index::3])
    manifest = run_full(tmp_path / "*.jsonl", output_directory, "--direct_num_workers=3")
    assert (len(manifest["shards"]["posts"]), len(manifest["shards"]["graphs"])) == (8, 3)
    assert find_different_tables(reference_directory, output_directory) == []


def test_one_thread_in_one_file_uses_all_workers_at_once(output_directory, tmp_path, monkeypatch):
    barrier, run_inference = threading.Barrier(4, timeout=60), inference.NarrativeHandler.run_inference

    def wait_for_all_workers(*arguments):
        barrier.wait()
        return run_inference(*arguments)

    monkeypatch.setattr(inference.NarrativeHandler, "run_inference", wait_for_all_workers)
    records = [{"id": index, "thread_id": "t", "text": "Thank you."} for index in range(120)]
    run_full(write_records(tmp_path / "thread.jsonl", records), output_directory, "--direct_num_workers=4")
    assert [row["post_count"] for row in read_rows(output_directory, "graphs")] == [120]


def test_every_record_is_accounted_for(output_directory, tmp_path, capsys):
    first = [
        {"id": "edited", "text": "I take 20 units.", "retrieved_on": 1700000900},
        {"id": "repeated", "text": "I take insulin."},
        {"id": "clash", "text": "I take one pill."},
        "{not json",
        {"id": "other", "text": "The weather is fine."},
    ]
    second = [
        {"id": "edited", "text": "I take 200 units.", "retrieved_on": 1700000100},
        {"id": "repeated", "text": "I take insulin."},
        {"id": "clash", "text": "I take two pills."},
    ]
    write_records(tmp_path / "a.jsonl", first)
    write_records(tmp_path / "b.jsonl", second)
    counts = run_full(tmp_path, output_directory, "--keywords=take,json")["counts"]
    names = ("input_count", "post_count", "rejected_count", "duplicate_count", "filtered_count")
    assert [counts[name] for name in names] == [8, 3, 2, 2, 1]
    assert {row["post_id"]: row["text"] for row in read_rows(output_directory, "posts")} == {
        "edited": "I take 20 units.",
        "repeated": "I take insulin.",
        "clash": "I take one pill.",
    }
    rejected = {row["record_index"]: row for row in read_rows(output_directory, "rejected_records")}
    assert rejected.keys() == {2, 3}
    assert rejected[2]["record"] == '{"id": "clash", "text": "I take two pills."}'
    assert "1 conflicting_id" in capsys.readouterr().out


def test_max_posts_counts_distinct_posts_across_files(output_directory, tmp_path):
    records = build_records(9)
    write_records(tmp_path / "a.jsonl", [*records[:3], records[0]])
    write_records(tmp_path / "b.jsonl", records[3:6])
    write_records(tmp_path / "c.jsonl", records[6:])
    counts = run_full(tmp_path, output_directory, "--max_posts=5")["counts"]
    assert (counts["input_count"], counts["duplicate_count"]) == (6, 1)
    assert sorted(row["post_id"] for row in read_rows(output_directory, "posts")) == ["p0", "p1", "p2", "p3", "p4"]


def test_filter_that_keeps_nothing_writes_empty_tables(input_path, output_directory):
    assert run_full(input_path, output_directory, "--keywords=absent")["counts"]["filtered_count"] == 120
    for name, table in TABLES.items():
        assert pq.read_table(output_directory / name) == table.arrow_schema.empty_table()


@pytest.mark.parametrize(
    ("other_count", "bad_records", "message"),
    [
        (0, ["{broken"] * 3, "3 of 4 records were rejected"),
        (100, ["{broken"] * 10, "a.jsonl: 10 of 11 records were rejected"),
        (0, [{"id": "p0", "text": f"Version {index}."} for index in range(3)], "3 conflicting_id"),
    ],
)
def test_mostly_rejected_input_fails(output_directory, tmp_path, other_count, bad_records, message):
    write_records(tmp_path / "a.jsonl", [*build_records(1), *bad_records])
    if other_count:
        write_records(tmp_path / "b.jsonl", build_records(other_count))
    with pytest.raises(UsageError, match=message) as error_info:
        run_full(tmp_path, output_directory)
    assert "while running" not in str(error_info.value)
    assert not (output_directory / "manifest.json").exists()
    assert len(read_rows(output_directory, "rejected_records")) == len(bad_records)


def test_model_that_omits_a_post_fails_the_run(input_path, output_directory, monkeypatch):
    annotate = inference.CachingAnnotator.annotate
    monkeypatch.setattr(inference.CachingAnnotator, "annotate", lambda self, texts: annotate(self, texts[1:]))
    with pytest.raises(ValueError, match="shorter"):
        run_full(input_path, output_directory, "--direct_num_workers=1")
    assert not (output_directory / "manifest.json").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max_post=3"], r"unknown flag --max_post; did you mean --max_posts\?"),
        (["posts.jsonl"], "input files follow --input"),
        (["--input=missing.jsonl"], "missing.jsonl"),
        (["--max_posts=0"], "--max_posts must be at least 1"),
        (["--direct_num_workers=many"], "--direct_num_workers"),
        (["--direct_num_workers=-1"], "must not be negative"),
        (["--runner=Imaginary"], "--runner=Imaginary"),
        (["--streaming"], "--streaming"),
        (["--dry_run=true"], "--dry_run needs --runner=DataflowRunner"),
        (["--model=missing"], "missing"),
        (["--vocabulary=missing"], "missing"),
        (["--accelerator=type:nvidia-l4"], "--accelerator needs remote workers"),
        (["--output=s3://bucket/run"], "unsupported path"),
        ([f"--output={__file__}/run"], "cannot write to --output"),
    ],
)
def test_invalid_flag_is_refused_before_any_work(output_directory, flags, message):
    with pytest.raises(UsageError, match=message) as error_info:
        full.main([f"--output={output_directory}", *flags])
    assert "\n" not in str(error_info.value)
    assert not output_directory.exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [([], True), (["--runner", "DataflowRunner"], False), (["--input=gs://bucket/a"], False)],
)
def test_cloud_modules_are_omitted_only_from_local_runs(arguments, expected):
    assert full.is_local_run(arguments) == expected


def test_cuda_without_gpu_is_refused(output_directory, monkeypatch):
    monkeypatch.setattr("beam_aao.models.loading.is_cuda_available", lambda: False)
    with pytest.raises(UsageError, match="no usable GPU"):
        full.main([f"--output={output_directory}", "--device=cuda"])


@pytest.mark.parametrize(
    ("program", "unused_modules"),
    [
        ("from pipelines import full; full.create_parser().format_help()", ["apache_beam", "numpy"]),
        (
            "from beam_aao.runs.resources import *\nwith configure_imports(True): import pyarrow\npyarrow.array([1])",
            ["pandas", "google.cloud.storage", "google.cloud.bigquery"],
        ),
        ("import beam_aao.runs.manifest", ["apache_beam"]),
        ("from beam_aao import BuildNarrativeGraphs", ["torch", "scipy.optimize"]),
    ],
)
def test_start_up_imports_no_unused_library(program, unused_modules):
    check = f"; import sys; print([name for name in {unused_modules} if name in sys.modules])"
    output = subprocess.check_output([sys.executable, "-c", program + check], cwd=ROOT_DIRECTORY, text=True)
    assert output == f"[]{os.linesep}"
