"""Resume, the overwrite guard, locking, and failures of the machine."""

import errno
import os
import shutil
import signal
import subprocess

import psutil
import pytest

from beam_aao.runs import staging, storage
from beam_aao.runs.directory import RunDirectory
from beam_aao.runs.manifest import read_manifest
from beam_aao.runs.ownership import lock_directory
from beam_aao.transforms import source
from benchmarks.job_control import FULL_COMMAND, find_different_tables, start_process, wait_for_progress, wait_until
from pipelines import full
from tests.pipeline.helpers import build_records, read_files, read_rows, run_full, write_records
from udfs.errors import UsageError


def interrupt_run(input_path, output_directory, monkeypatch, *flags):
    """Leave a run with two of its four partitions finished, because the disk filled up."""
    fsync = os.fsync

    def fill_disk(descriptor):
        if RunDirectory(str(output_directory), "").count_partitions()[0] == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_disk)
        with pytest.raises(UsageError, match=r"^cannot write \S+parquet: No space left on device$"):
            run_full(input_path, output_directory, "--direct_num_workers=1", *flags)


@pytest.fixture
def read_partition_names(monkeypatch):
    names, read_post_partition = [], source.read_post_partition

    def record_name(partition, directory):
        names.append(partition.name)
        return read_post_partition(partition, directory)

    monkeypatch.setattr(source, "read_post_partition", record_name)
    return names


@pytest.fixture
def finished_directory(reference_directory, output_directory):
    return shutil.copytree(reference_directory, output_directory)


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_resume_redoes_only_unfinished_partitions(
    input_path, output_directory, reference_directory, monkeypatch, read_partition_names, flags, capsys
):
    interrupt_run(input_path, output_directory, monkeypatch, *flags)
    with pytest.raises(UsageError, match="is unfinished"):
        read_manifest(str(output_directory))
    monkeypatch.delattr(staging, "read_posts")
    read_partition_names.clear()
    manifest = run_full(input_path, output_directory, *flags)
    assert len(read_partition_names) == 2
    assert "Resuming: 2 of 4" in capsys.readouterr().err
    assert manifest["counts"] == read_manifest(str(reference_directory))["counts"]
    assert find_different_tables(reference_directory, output_directory) == []


def test_resume_repairs_deleted_and_temporary_shards(input_path, output_directory, reference_directory, monkeypatch):
    interrupt_run(input_path, output_directory, monkeypatch)
    shard = min((output_directory / "nodes").iterdir())
    temporary_path = shard.rename(shard.with_name(f".{shard.name}.0123.tmp"))
    run_full(input_path, output_directory)
    assert not temporary_path.exists()
    assert find_different_tables(reference_directory, output_directory) == []


def test_changed_settings_never_mix_with_unfinished_run(output_directory, tmp_path, monkeypatch):
    input_path = write_records(tmp_path / "posts.jsonl", build_records(120))
    interrupt_run(input_path, output_directory, monkeypatch)
    with pytest.raises(UsageError, match="unfinished run with other options; pass --overwrite"):
        run_full(input_path, output_directory, "--proximity_links")
    with pytest.raises(UsageError, match="other author_key_hash"):
        run_full(input_path, output_directory, f"--author_key_file={tmp_path / 'other.key'}")
    write_records(input_path, build_records(2))
    with pytest.raises(UsageError, match="other inputs"):
        run_full(input_path, output_directory)
    run_full(input_path, output_directory, "--overwrite")
    assert len(read_rows(output_directory, "posts")) == 2


def test_stage_only_reads_and_a_later_run_continues(input_path, output_directory, monkeypatch, capsys):
    full.main([f"--input={input_path}", f"--output={output_directory}", "--max_posts=2", "--stage_only"])
    assert "The input is staged" in capsys.readouterr().out
    assert not (output_directory / "posts").exists()
    monkeypatch.delattr(staging, "read_posts")
    assert run_full(input_path, output_directory, "--max_posts=2")["counts"]["post_count"] == 2


def test_truncated_staging_file_fails_the_run(input_path, output_directory):
    full.main([f"--input={input_path}", f"--output={output_directory}", "--stage_only"])
    next((output_directory / "_staging" / "rows").iterdir()).write_bytes(b"")
    with pytest.raises(UsageError, match="is truncated"):
        run_full(input_path, output_directory, "--direct_num_workers=1")
    # No partition is finished, so nothing is lost by starting again with other options.
    assert run_full(input_path, output_directory, "--max_posts=1")["counts"]["post_count"] == 1


def test_finished_run_is_replaced_only_on_request(input_path, finished_directory, capsys):
    for name in ("notes.txt", "report.html"):
        (finished_directory / name).write_text("text")
    files = read_files(finished_directory)
    run_full(input_path, finished_directory)
    assert "has already finished" in capsys.readouterr().out
    with pytest.raises(UsageError, match="finished run with other options"):
        run_full(input_path, finished_directory, "--max_posts=1")
    with pytest.raises(UsageError, match="no_such_column"):
        run_full(input_path, finished_directory, "--text_column=no_such_column", "--overwrite")
    assert read_files(finished_directory) == files

    run_full(input_path, finished_directory, "--max_posts=1", "--overwrite")
    assert len(read_rows(finished_directory, "posts")) == 1
    assert (finished_directory / "notes.txt").exists()
    assert not (finished_directory / "report.html").exists()


@pytest.mark.parametrize(("pattern", "message"), [("edges/*", "lacks edges/"), ("manifest.json", "no manifest.json")])
def test_damaged_finished_run_is_refused(input_path, finished_directory, pattern, message):
    min(finished_directory.glob(pattern)).unlink()
    with pytest.raises(UsageError, match=message):
        run_full(input_path, finished_directory)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("manifest.json", []),
        ("posts/mine.parquet", []),
        ("posts/notes.txt", ["--overwrite"]),
        ("_staging/notes.txt", ["--overwrite"]),
    ],
)
def test_foreign_file_is_never_overwritten(input_path, output_directory, name, flags):
    storage.write_bytes(f"{output_directory}/{name}", b"{}")
    with pytest.raises(UsageError, match=f"{name} was not written by beam-aao"):
        run_full(input_path, output_directory, *flags)
    assert read_files(output_directory) == {output_directory / name: b"{}"}


def test_overwrite_never_deletes_the_input(finished_directory):
    with pytest.raises(UsageError, match="is in a directory that the run writes"):
        run_full(min((finished_directory / "posts").iterdir()), finished_directory, "--overwrite")


def test_overwrite_never_deletes_an_input_that_a_directory_or_link_names(finished_directory, tmp_path):
    own_path = shutil.copy(min((finished_directory / "posts").iterdir()), finished_directory / "posts" / "own.parquet")
    (tmp_path / "link").symlink_to(finished_directory)
    for input_path in (finished_directory, tmp_path / "link" / "posts" / "own.parquet"):
        with pytest.raises(UsageError, match=r"own\.parquet is in a directory that the run writes"):
            run_full(input_path, finished_directory, "--overwrite")
    assert own_path.exists()


def test_inputs_inside_the_output_directory_are_read(tmp_path, capsys):
    output_directory = tmp_path / "study [2024]"
    output_directory.mkdir()
    first, second = build_records(2)
    write_records(tmp_path / "a.jsonl", [first])
    write_records(output_directory / "b.jsonl", [second])
    assert run_full(tmp_path, output_directory)["counts"]["post_count"] == 2
    run_full(tmp_path, output_directory)
    assert "has already finished" in capsys.readouterr().out


def test_author_key_inside_the_output_directory_is_refused(input_path, output_directory):
    with pytest.raises(UsageError, match="must be outside --output"):
        run_full(input_path, output_directory, f"--author_key_file={output_directory}/author.key")
    assert not output_directory.exists()


def test_cancelled_job_is_a_failure(input_path, output_directory, monkeypatch):
    monkeypatch.setattr("beam_aao.runs.launch.run_pipeline", lambda *arguments: None)
    with pytest.raises(UsageError, match="the job ended without writing"):
        run_full(input_path, output_directory)


def test_second_run_on_a_directory_is_refused(input_path, output_directory):
    with lock_directory(str(output_directory)), pytest.raises(UsageError, match="another run is writing"):
        run_full(input_path, output_directory, "--overwrite")
    assert read_files(output_directory) == {}


def test_superseded_run_writes_no_shard(input_path, output_directory, monkeypatch):
    read_post_partition = source.read_post_partition

    def read_and_supersede(partition, directory):
        deduplication = read_post_partition(partition, directory)
        storage.delete_file(directory.attempt_path)
        return deduplication

    monkeypatch.setattr(source, "read_post_partition", read_and_supersede)
    with pytest.raises(UsageError, match="a later run has taken over"):
        run_full(input_path, output_directory, "--direct_num_workers=1")
    assert not (output_directory / "posts").exists()


def test_run_resumes_after_killed_worker_and_killed_launcher(tmp_path, output_directory):
    input_path = write_records(tmp_path / "posts.jsonl", build_records(800))
    flags = [f"--input={input_path}", f"--output={output_directory}"]
    command = [*FULL_COMMAND, *flags, "--direct_num_workers=2", "--direct_running_mode=multi_processing"]
    with start_process(command, stderr=subprocess.PIPE) as launcher:
        wait_for_progress(launcher, output_directory)
        connections = psutil.Process(launcher.pid).net_connections()
        assert {c.laddr.ip.removeprefix("::ffff:") for c in connections if c.status == "LISTEN"} == {"127.0.0.1"}
        first_worker, second_worker = psutil.Process(launcher.pid).children()
        first_worker.kill()
        error_output = launcher.communicate(timeout=60)[1]
        assert launcher.returncode == 1
        assert error_output.splitlines()[-1].startswith("error: a worker process died")
        assert "Traceback" not in error_output
        wait_until(lambda: not second_worker.is_running() or second_worker.status() == psutil.STATUS_ZOMBIE, 60)

    with start_process([*FULL_COMMAND, *flags, "--direct_num_workers=1"]) as launcher:
        finished_count, total_count = RunDirectory(str(output_directory), "").count_partitions()
        wait_for_progress(launcher, output_directory, finished_count / total_count)
    assert launcher.returncode == -signal.SIGKILL

    run_full(input_path, output_directory)
    run_full(input_path, tmp_path / "uninterrupted")
    assert find_different_tables(tmp_path / "uninterrupted", output_directory) == []
