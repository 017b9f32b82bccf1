"""Output that users already have must stay readable.

stored_run/ was written by version 0.1.0, with `full --max_posts=5` on the invented sample. Never regenerate it:
when the format or the schema changes, store another run beside it.
"""

import json
import shutil
from pathlib import Path

import pytest

from beam_aao.runs.manifest import read_manifest
from pipelines import query, report
from udfs.errors import UsageError

STORED_RUN_DIRECTORY = Path(__file__).parent / "stored_run"


def test_stored_run_can_be_queried(capsys):
    counts = read_manifest(str(STORED_RUN_DIRECTORY))["counts"]
    sql = "SELECT count(DISTINCT post_id) AS post_count, count(action_text) > 0 AS has_actions FROM posts"
    query.main([str(STORED_RUN_DIRECTORY), f"--sql={sql} LEFT JOIN triplets USING (post_id)", "--format=csv"])
    assert (counts["post_count"], capsys.readouterr().out.split()[1].lower()) == (5, "5,true")


def test_stored_run_can_be_reported(tmp_path):
    report.main([str(shutil.copytree(STORED_RUN_DIRECTORY, tmp_path / "run"))])
    assert (
        read_manifest(str(STORED_RUN_DIRECTORY))["model"]["model_hash"]
        in (tmp_path / "run" / "report.html").read_text()
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99}, "format_version 99"),
        ({"schema_version": 99}, "schema_version 99"),
        ({"format": "other"}, "was not written by beam-aao"),
    ],
)
def test_newer_or_foreign_manifest_is_refused(changes, message, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps(read_manifest(str(STORED_RUN_DIRECTORY)) | changes))
    with pytest.raises(UsageError, match=message):
        read_manifest(str(tmp_path))


def test_missing_or_damaged_manifest_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"has no manifest\.json"):
        read_manifest(str(tmp_path))
    (tmp_path / "manifest.json").write_text('{"format": ')
    with pytest.raises(UsageError, match="is not valid JSON"):
        read_manifest(str(tmp_path))
