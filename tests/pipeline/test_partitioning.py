"""Seeded properties of staging, de-duplication and partitioning, and the small parts around them."""

import random
from datetime import UTC, datetime

import pytest

from beam_aao.readers.inputs import InputFile
from beam_aao.runs import resources, storage
from beam_aao.runs.buckets import BucketWriter, read_rows
from beam_aao.runs.deduplication import deduplicate_posts
from beam_aao.runs.directory import RunDirectory
from beam_aao.runs.partitions import POST_PARTITION_SCALE, count_partitions, split_files
from beam_aao.runs.progress import Progress
from beam_aao.runs.staging import BUCKET_COUNT, decode_posts, encode_post, plan_read_tasks
from udfs.posts import Post
from udfs.records.results import ParsedPost

CHARACTERS = 'ab \r\n\u2028\x85\x00"\\é\u0301🙂'


def generate_records(generator):
    records = []
    for index in range(generator.randrange(1, 200)):
        post = Post(
            post_id=f"é{generator.randrange(60)}",
            text="".join(generator.choices(CHARACTERS, k=generator.randrange(3))),
            thread_id="t",
            created_at=generator.choice([None, datetime(2024, 1, 2, 3, 4, 5, index, UTC)]),
            quoted_ranges=generator.choice([(), ((0, 1), (2, 3))]),
        )
        records.append(ParsedPost(post, "posts.jsonl", index, generator.choice([None, 0.0, 1.5, 2.0])))
    return records


@pytest.mark.parametrize("seed", range(10))
def test_staging_keeps_every_post_and_each_id_in_one_partition(seed, tmp_path):
    generator = random.Random(seed)
    records, writer = generate_records(generator), BucketWriter(str(tmp_path), 64)
    for record in records:
        writer.add_row(record.post.post_id, encode_post(record, 0))
        if generator.random() < 0.03:
            writer.flush()
    writer.flush()
    partitions = split_files("posts", writer.files, generator.choice([1, 1000, 10**9]), 64)
    groups = [list(decode_posts(read_rows(str(tmp_path), partition.ranges))) for partition in partitions]
    assert sorted((record for group in groups for record in group), key=lambda record: record.record_index) == records
    id_count = len({record.post.post_id for record in records})
    assert sum(len({record.post.post_id for record in group}) for group in groups) == id_count


@pytest.mark.parametrize("seed", range(20))
def test_deduplication_loses_only_equal_or_older_text(seed):
    records = generate_records(random.Random(seed))
    result = deduplicate_posts(records)
    assert len(result.posts) + len(result.conflicts) + result.duplicate_count == len(records)
    kept = {record.post.post_id: record for record in records if any(record.post is post for post in result.posts)}
    conflict_indices = {conflict.record_index for conflict in result.conflicts}
    for record in records:
        winner = kept[record.post.post_id]
        assert record.retrieved_at is None or record.retrieved_at <= winner.retrieved_at
        is_older = record.retrieved_at is not None and record.retrieved_at < winner.retrieved_at
        assert (record.record_index in conflict_indices) == (record.post.text != winner.post.text and not is_older)


@pytest.mark.parametrize(
    ("staged_size", "expected_count"), [(0, 1), (80_000, 8), (7_000_000, 64), (7 * 10**9, 2048), (10**13, 4096)]
)
def test_partition_count(staged_size, expected_count):
    assert count_partitions(staged_size, POST_PARTITION_SCALE, BUCKET_COUNT) == expected_count


def test_one_large_thread_is_spread_over_all_partitions(tmp_path):
    writer = BucketWriter(str(tmp_path), BUCKET_COUNT)
    for index in range(100_000):
        post = Post(f"t1_{index:x}", "Same here.", "t3_a")
        writer.add_row(post.post_id, encode_post(ParsedPost(post, "thread.jsonl", index, None), 0))
    writer.flush()
    sizes = [partition.size for partition in split_files("posts", writer.files, POST_PARTITION_SCALE, BUCKET_COUNT)]
    assert len(sizes) == 128
    assert max(sizes) < 1.3 * min(sizes)


def test_small_files_share_read_tasks():
    files = [InputFile(str(index), size, 0.0) for index, size in enumerate([10, 10, 5 << 20, 10, 10, 5 << 20])]
    assert [task.file_indices for task in plan_read_tasks(files, None)] == [[0, 1], [2], [3, 4], [5]]
    assert [task.file_indices for task in plan_read_tasks(files, 100)] == [[0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize(("quota", "expected_count"), [("150000 100000", 2), ("max 100000", 8)])
def test_worker_count_respects_container_quota(quota, expected_count, tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(resources, "CPU_QUOTA_PATH", tmp_path / "cpu.max")
    monkeypatch.setattr(resources, "WORKER_MEMORY_SIZE", 1)
    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    assert resources.count_default_workers() == expected_count


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_finished_partitions(is_terminal, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setattr("beam_aao.runs.progress.LOG_INTERVAL_SECONDS", 0)
    progress = Progress(RunDirectory(str(tmp_path), ""))
    progress.update()
    storage.write_bytes(f"{tmp_path}/_staging/receipts/posts-00002-of-00004.json", b"{}")
    progress.update()
    progress.close()
    output = capsys.readouterr().err
    assert ("Reading the input" in output, "25%" in output, "1/4 partitions" in output) == (True, True, True)
    assert ("\r" in output) == is_terminal
