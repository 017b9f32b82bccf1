import gzip
import os
import subprocess
import sys

import pytest

from beam_aao.readers.author_key import load_author_key
from beam_aao.readers.inputs import read_posts, resolve_input_files
from udfs.errors import UsageError
from udfs.records.options import ReadOptions

DATA_FILES = ["RC_2024-01", "a [1].csv", "convokit/utterances.jsonl"]
OTHER_FILES = ["README.md", ".hidden.csv", "~$a.xlsx", "convokit/speakers.json", "output/posts/a.parquet"]


@pytest.fixture
def input_directory(tmp_path):
    for name in DATA_FILES + OTHER_FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress(b"id,text\n1,It helped.\n"))
    return tmp_path


def test_directory_yields_only_data_files(input_directory, caplog):
    files = resolve_input_files([input_directory], lambda path: "/output/" in path)
    assert [file.path for file in files] == [str(input_directory / name) for name in DATA_FILES]
    assert files[0].size == os.path.getsize(files[0].path)
    assert "skipped 1 file(s) without a known extension, such as 'README.md'" in caplog.text


def test_each_file_is_listed_once(input_directory, monkeypatch):
    monkeypatch.chdir(input_directory)
    (input_directory / "link.csv").symlink_to("a [1].csv")
    files = resolve_input_files(["a [1].csv", "*.csv", "**/*.jsonl"])
    assert [file.path for file in files] == [str(input_directory / name) for name in DATA_FILES[1:]]


def test_unusable_patterns(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for pattern, message in [("missing.csv", "no input file matches"), ("pipe", "not a regular file")]:
        with pytest.raises(UsageError, match=message):
            resolve_input_files([tmp_path / pattern])
    with pytest.raises(UsageError, match=r"missing\.csv: No such file"):
        next(read_posts(str(tmp_path / "missing.csv"), ReadOptions(), b"key"))


def test_existing_directory_in_a_pattern_is_literal(tmp_path):
    for name in ("data [12]", "data 1"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.csv").write_text("text\na\n")
    for pattern, expected_name in [("data [12]/*.csv", "data [12]"), ("data [0-9]/*.csv", "data 1")]:
        assert [file.path for file in resolve_input_files([tmp_path / pattern])] == [
            f"{tmp_path}/{expected_name}/a.csv"
        ]


def test_directory_with_link_cycles_or_a_pipe(tmp_path):
    (tmp_path / "a.csv").write_text("text\na\n")
    for name in ("first", "second"):
        (tmp_path / name).symlink_to(tmp_path)
    assert [file.path for file in resolve_input_files([tmp_path])] == [str(tmp_path / "a.csv")]
    os.mkfifo(tmp_path / "b.csv")
    with pytest.raises(UsageError, match=r"b\.csv is not a regular file"):
        resolve_input_files([tmp_path])


def test_unreadable_subdirectory_is_an_error(input_directory, monkeypatch):
    list_directory = os.listdir

    def deny_subdirectory(path):
        if path.endswith("convokit"):
            raise PermissionError(path)
        return list_directory(path)

    monkeypatch.setattr(os, "listdir", deny_subdirectory)
    with pytest.raises(PermissionError, match="convokit"):
        resolve_input_files([input_directory])


def test_remote_paths_go_through_beam(input_directory, monkeypatch):
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.io.localfilesystem import LocalFileSystem

    with pytest.raises(UsageError, match="cannot list input unknown://a"):
        resolve_input_files(["unknown://a"])

    class MappedFileSystem(LocalFileSystem):
        """Serves mapped://bucket/ from the input directory."""

        def get_local_path(self, url):
            return url.replace("mapped://bucket", str(input_directory))

        def match(self, patterns, limits=None):
            results = LocalFileSystem(None).match(list(map(self.get_local_path, patterns)))
            for metadata in results[0].metadata_list:
                metadata.path = metadata.path.replace(str(input_directory), "mapped://bucket")
            return results

        def open(self, path, *arguments):
            return super().open(self.get_local_path(path), *arguments)

    monkeypatch.setattr(FileSystems, "get_filesystem", lambda path: MappedFileSystem(None))
    files = resolve_input_files(["mapped://bucket/*.csv", "mapped://bucket/"], lambda path: "/output/" in path)
    assert {file.path for file in files} >= {f"mapped://bucket/{name}" for name in DATA_FILES}
    assert not any("output" in file.path or "README" in file.path for file in files)
    results = read_posts("mapped://bucket/a [1].csv", ReadOptions(), b"key")
    assert [result.post.text for result in results] == ["It helped."]


def test_local_paths_do_not_import_beam(input_directory):
    script = (
        "import sys; from beam_aao.readers.inputs import *; from udfs.records.options import ReadOptions\n"
        "results = list(read_posts(resolve_input_files(sys.argv[1:])[0].path, ReadOptions(), b'key'))\n"
        "print(len(results), 'apache_beam' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, input_directory / "a [1].csv"]) == b"1 False\n"


def test_author_key_is_private_and_stable(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert load_author_key() == load_author_key() != load_author_key(tmp_path / "other.key")
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "beam-aao").iterdir()] == [0o600]
    (tmp_path / "short.key").write_text("abc")
    with pytest.raises(UsageError, match="at least 16"):
        load_author_key(tmp_path / "short.key")
    with pytest.raises(UsageError, match="cannot use"):
        load_author_key(tmp_path)
    with pytest.raises(UsageError, match="not the one that the run was launched with"):
        load_author_key(expected_hash="0")
    with pytest.raises(UsageError, match="cannot use"):
        load_author_key(tmp_path / "missing.key", expected_hash="0")
