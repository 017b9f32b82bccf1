import ast
import subprocess
import sys
from pathlib import Path

import pytest

from pipelines.cli import COMMANDS

ROOT_DIRECTORY = Path(__file__).parents[1]
FORBIDDEN_IMPORTS = {
    "pipelines": {"benchmarks", "scripts", "tests"},
    "beam_aao": {"benchmarks", "scripts", "tests", "pipelines"},
    "udfs": {"benchmarks", "scripts", "tests", "pipelines", "beam_aao", "apache_beam", "torch"},
    "schemas": {"benchmarks", "scripts", "tests", "pipelines", "beam_aao", "apache_beam", "torch", "udfs"},
}


def list_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


@pytest.mark.parametrize("package", FORBIDDEN_IMPORTS)
def test_imports_point_down(package):
    paths = list((ROOT_DIRECTORY / package).rglob("*.py"))
    assert paths
    assert [path for path in paths if FORBIDDEN_IMPORTS[package].intersection(list_imported_packages(path))] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_imports_no_heavy_library(command):
    program = "from pipelines.cli import main; main()"
    arguments = [sys.executable, "-X", "importtime", "-c", program, command, "--help"]
    result = subprocess.run(arguments, cwd=ROOT_DIRECTORY, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert f"usage: beam-aao {command}" in result.stdout
    assert not imported & {"apache_beam", "torch", "onnxruntime", "duckdb", "sklearn"}
