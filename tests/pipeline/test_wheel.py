"""The package as users install it: a wheel with no extras, in a new environment, run outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from beam_aao.runs.manifest import read_manifest
from beam_aao.runs.packaging import PACKAGE_NAMES, build_wheel
from benchmarks.job_control import ROOT_DIRECTORY


def run_program(*arguments, directory):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "COV"))}
    result = subprocess.run(arguments, cwd=directory, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def list_package_files(wheel_path):
    return {
        name
        for name in zipfile.ZipFile(wheel_path).namelist()
        if name.startswith(tuple(map("{}/".format, PACKAGE_NAMES)))
    }


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on PATH")
def test_wheel_without_extras_runs_the_sample(tmp_path):
    """uv works offline, from the cache that the installation of the test environment has filled."""
    source_directory = tmp_path / "source"
    for name in PACKAGE_NAMES:
        shutil.copytree(ROOT_DIRECTORY / name, source_directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT_DIRECTORY / name, source_directory)
    python_flag = f"--python={sys.executable}"
    run_program("uv", "build", "--offline", "--wheel", python_flag, "--out-dir=..", directory=source_directory)
    shutil.rmtree(source_directory)
    (wheel_path,) = tmp_path.glob("*.whl")
    run_program("uv", "venv", "--offline", python_flag, "environment", directory=tmp_path)
    run_program("uv", "pip", "install", "--offline", "--python=environment", wheel_path, directory=tmp_path)
    assert not list(tmp_path.glob("environment/lib/*/site-packages/torch"))

    summary = run_program(tmp_path / "environment" / "bin" / "beam-aao", "full", directory=tmp_path)
    counts = read_manifest(str(tmp_path / "aao-output"))["counts"]
    assert counts["post_count"] == counts["input_count"] >= 200
    assert counts["triplet_count"] > counts["post_count"]
    assert "(adverse_event)" in summary

    # The wheel for remote workers has every file of the packages, so this finds files that package-data omits.
    (tmp_path / "workers").mkdir()
    worker_wheel_path = build_wheel(tmp_path / "workers")
    assert list_package_files(wheel_path) == list_package_files(worker_wheel_path)
    run_program(
        "uv",
        "pip",
        "install",
        "--offline",
        "--target=target",
        "--no-deps",
        python_flag,
        worker_wheel_path,
        directory=tmp_path,
    )
    assert (tmp_path / "target" / "beam_aao" / "sample" / "posts.jsonl").exists()
