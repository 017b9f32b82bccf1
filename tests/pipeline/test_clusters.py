"""The main job on the portable runner, on Flink, as a Dataflow job graph, and on Cloud Storage."""

import re
import socket
import zipfile

import pytest
from apache_beam.internal import pickler
from apache_beam.internal.cloudpickle import cloudpickle
from apache_beam.runners.dataflow.dataflow_runner import DataflowRunner
from gcp_storage_emulator.server import create_server

from beam_aao.models.loading import DEFAULT_MODEL_DIRECTORY
from beam_aao.readers.author_key import load_author_key
from beam_aao.runs import storage
from beam_aao.runs.directory import RunDirectory
from beam_aao.runs.manifest import read_manifest
from beam_aao.vocabulary.loading import prepare_default_index
from benchmarks.compare_runners import get_flink_flags, run_scenario
from benchmarks.job_control import find_different_tables
from pipelines import full, query, report
from tests.pipeline.helpers import build_records, run_full, write_records
from udfs.errors import UsageError

DATAFLOW_FLAGS = [
    "--runner=DataflowRunner",
    "--dry_run=true",
    "--no_auth",
    "--project=example-project",
    "--region=us-central1",
    "--temp_location=gs://bucket/temp",
    "--input=gs://bucket/RC_*.zst",
    "--output=gs://bucket/run",
    "--author_key_file=gs://bucket/author.key",
]
ACCELERATOR_URN = "beam:resources:accelerator:v1"


@pytest.mark.parametrize("runner", ["portable", "flink"])
def test_tables_equal_local_run_after_kill_and_retry(runner, tmp_path, output_directory):
    if runner == "flink" and not get_flink_flags():
        pytest.skip("Beam's Flink job server or Java 17 is missing; scripts/install_flink.sh installs them")
    input_path = write_records(tmp_path / "posts.jsonl", build_records(800))
    run_scenario(runner, ["--input", input_path], output_directory, kill=True, fault=True)
    expected_counts = run_full(input_path, tmp_path / "local")["counts"]
    assert read_manifest(str(output_directory))["counts"] == expected_counts
    assert find_different_tables(tmp_path / "local", output_directory) == []


@pytest.fixture
def build_dataflow_job(monkeypatch):
    """Return a function that gives the job graph for some flags, and the files in its staged wheels."""
    results, run_pipeline = [], DataflowRunner.run_pipeline

    def record_job(runner, pipeline, options):
        result = run_pipeline(runner, pipeline, options)
        wheel_paths = options.get_all_options()["extra_packages"] or []
        results.append((result.job.proto_pipeline.components, [zipfile.ZipFile(path) for path in wheel_paths]))
        return result

    def build_job(*flags):
        full.main([*DATAFLOW_FLAGS, *flags])
        return results.pop()

    monkeypatch.setattr(DataflowRunner, "run_pipeline", record_job)
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *arguments, **_: pytest.fail(f"network access: {arguments}"))
    return build_job


def find_gpu_steps(components):
    return {
        transform.unique_name.split("/")[1]
        for transform in components.transforms.values()
        if transform.environment_id
        and ACCELERATOR_URN in components.environments[transform.environment_id].resource_hints
    }


def test_dataflow_job_carries_the_package_and_model(build_dataflow_job, capsys):
    components, (wheel,) = build_dataflow_job()
    assert "Built a Dataflow job graph" in capsys.readouterr().out
    assert find_gpu_steps(components) == set()
    model_files = {f"beam_aao/default_model/{path.name}" for path in DEFAULT_MODEL_DIRECTORY.iterdir()}
    assert model_files | {"udfs/posts.py", "beam_aao/sample/posts.jsonl"} <= set(wheel.namelist())
    for environment in components.environments.values():
        assert any(b"-py3-none-any.whl" in dependency.role_payload for dependency in environment.dependencies)


def test_only_inference_steps_request_a_gpu(build_dataflow_job):
    components, (wheel,) = build_dataflow_job("--device=cuda", "--model=gs://bucket/model")
    assert find_gpu_steps(components) == {"TagAndClassify", "LinkConcepts"}
    metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("/METADATA"))).decode()
    assert re.search(r"^Requires-Dist: torch[^;\n]*$", metadata, re.MULTILINE)


def test_job_graph_does_not_contain_the_author_key(build_dataflow_job, tmp_path, monkeypatch):
    key_path = tmp_path / "author.key"
    key = load_author_key(key_path)
    payloads, dumps = [], pickler.dumps

    def record_payload(value, *arguments, **keywords):
        payloads.append(cloudpickle.dumps(value))
        return dumps(value, *arguments, **keywords)

    monkeypatch.setattr(pickler, "dumps", record_payload)
    build_dataflow_job(f"--author_key_file={key_path}", "--shared_filesystem")
    assert any(bytes(key_path) in payload for payload in payloads)
    assert not any(key in payload for payload in payloads)


def test_dry_run_needs_no_other_flag(build_dataflow_job, capsys):
    full.main(DATAFLOW_FLAGS[:3])
    assert "Built a Dataflow job graph" in capsys.readouterr().out


def test_container_image_replaces_the_wheel(build_dataflow_job):
    assert build_dataflow_job("--sdk_container_image=example/worker")[1] == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *(
            ([*DATAFLOW_FLAGS, f"--{name}=local"], rf"--{name} \S*local is a local path")
            for name in ("input", "output", "model", "vocabulary", "author_key_file")
        ),
        (["--runner=FlinkRunner", "--flink_master=127.0.0.1:1"], "--output aao-output is a local path"),
        (["--runner=FlinkRunner", "--environment_type=DOCKER"], "--output aao-output is a local path"),
        ([*DATAFLOW_FLAGS, "--project=Not_A_Project"], "Not_A_Project"),
        ([*DATAFLOW_FLAGS, "--temp_location=gs://b/temp"], "temp_location"),
    ],
)
def test_unusable_cluster_flags_are_refused(flags, message, build_dataflow_job):
    with pytest.raises(UsageError, match=message):
        full.main(flags)


@pytest.fixture
def bucket(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = create_server("127.0.0.1", port, in_memory=True, default_bucket="bucket")
    server.start()
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
    storage.get_cloud_client.cache_clear()
    yield "gs://bucket"
    storage.get_cloud_client.cache_clear()
    server.stop()


def copy_directory(source, destination):
    for name in storage.list_files(str(source)):
        storage.write_bytes(f"{destination}/{name}", storage.read_bytes(f"{source}/{name}"))


def test_cloud_storage_run_resumes(bucket, input_path, reference_directory, output_directory, monkeypatch, capsys):
    copy_directory(input_path.parent, f"{bucket}/input")
    copy_directory(DEFAULT_MODEL_DIRECTORY, f"{bucket}/model")
    copy_directory(prepare_default_index(), f"{bucket}/vocabulary")
    arguments = [f"{bucket}/input/*.jsonl", f"{bucket}/run/", f"--model={bucket}/model", "--direct_num_workers=1"]
    arguments += [f"--vocabulary={bucket}/vocabulary", f"--author_key_file={bucket}/author.key"]
    write_receipt = RunDirectory.write_receipt

    def fail_third_partition(directory, *receipt_arguments):
        if directory.count_partitions()[0] == 2:
            raise RuntimeError("injected fault")
        write_receipt(directory, *receipt_arguments)

    with monkeypatch.context() as patch:
        patch.setattr(RunDirectory, "write_receipt", fail_third_partition)
        with pytest.raises(RuntimeError, match="injected fault"):
            run_full(*arguments)
    run_full(*arguments)
    assert "Resuming: 2 of 4" in capsys.readouterr().err
    assert storage.list_files(f"{bucket}/run/_staging") == []
    copy_directory(f"{bucket}/run", output_directory)
    assert find_different_tables(reference_directory, output_directory) == []
    query.main([f"{bucket}/run", "--sql=SELECT count(*) AS post_count FROM posts", "--format=csv"])
    assert capsys.readouterr().out.split() == ["post_count", "120"]
    report.main([f"{bucket}/run"])
    assert storage.read_bytes(f"{bucket}/run/report.html", 0, 15) == b"<!DOCTYPE html>"
    with pytest.raises(UsageError, match="finished run with other options"):
        run_full(*arguments, "--max_posts=1")
    with pytest.raises(UsageError, match="gs://bucket/absent has no files"):
        run_full(*arguments, f"--model={bucket}/absent")
