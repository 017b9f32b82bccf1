"""Rendering of the report as one HTML file that holds its data, styles and scripts."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from beam_aao.queries.catalog import QUERIES, Parameters, read_sql
from beam_aao.queries.database import Run, open_run
from beam_aao.queries.provenance import describe_accuracy, describe_versions
from beam_aao.queries.scripts import build_setup_script
from beam_aao.report.answers import compute_answers
from beam_aao.report.stories import fetch_stories
from beam_aao.runs import storage
from schemas.labels import SEGMENT_LABELS, SPAN_LABELS

SCORE_THRESHOLDS = (0.0, 0.6, 0.8, 0.9)
SCRIPT_NAMES = ("core", "tables", "charts", "questions", "stories", "main")
REJECT_SAMPLE_SIZE = 20
MATERIALIZED_VIEWS = ("ambiguous_actions", "counted_nodes", "statements")


def materialize_views(run: Run) -> None:
    """Replace the views that are read at every threshold by tables, so that Parquet is decoded once."""
    for name in MATERIALIZED_VIEWS:
        run.connection.execute(
            f"CREATE TEMP TABLE {name}_cache AS FROM {name}; CREATE OR REPLACE TEMP VIEW {name} AS FROM {name}_cache"
        )
    # A temporary table takes precedence over the run's view of the same name.
    run.connection.execute("CREATE TEMP TABLE posts AS FROM posts; CREATE TEMP TABLE segments AS FROM segments")


def fetch_rejects(run: Run) -> list[dict[str, Any]]:
    """Return the count of each error type, with examples. An example names its file without the directory."""
    rows = run.fetch_rows(f"""
        SELECT error_type, count(*) AS count,
            min(struct_pack(source_file, record_index, error_message), {REJECT_SAMPLE_SIZE}) AS examples
        FROM rejected_records GROUP BY error_type ORDER BY count DESC, error_type
    """)
    for row in rows:
        for example in row["examples"]:
            example["source_file"] = PurePosixPath(example["source_file"]).name
    return rows


def build_data(run: Run, min_score: float) -> dict[str, Any]:
    thresholds = sorted({*SCORE_THRESHOLDS, min_score})
    run.connection.execute(build_setup_script(Parameters()))
    materialize_views(run)
    answers, excerpts = compute_answers(run, thresholds)
    return {
        "thresholds": thresholds,
        "default_level": thresholds.index(min_score),
        "answers": answers,
        "excerpts": excerpts,
        "stories": fetch_stories(run),
        "rejects": fetch_rejects(run),
        "search_terms": [list(row.values()) for row in run.fetch_rows(read_sql("search_terms", __name__))],
        "stages": SEGMENT_LABELS["stage"],
        "reasons": SPAN_LABELS["change_reason"],
        "min_ratio_authors": QUERIES["adverse_events"].min_authors,
    }


def compress_text(text: str) -> str:
    """Return `text` as base64 of gzip: it is small, and no character of a post can end its HTML element."""
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def hash_script(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def render_report(run: Run, min_score: float) -> str:
    assets = files(__name__) / "assets"
    script = "\n".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPT_NAMES)
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    data = build_data(run, min_score)
    environment = Environment(
        loader=PackageLoader("beam_aao.report", "assets"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["count"] = "{:,}".format
    return environment.get_template("report.html").render(
        run_name=PurePosixPath(storage.normalize_path(run.directory)).name,
        counts=run.manifest["counts"],
        accuracy=describe_accuracy(run.manifest),
        versions=describe_versions(run.manifest),
        thresholds=data["thresholds"],
        default_level=data["default_level"],
        queries=QUERIES,
        script=script,
        script_hashes=f"{hash_script(script)} {hash_script(plotly)}",
        data=compress_text(json.dumps(data, ensure_ascii=False, separators=(",", ":"))),
        plotly=compress_text(plotly),
    )


def write_report(directory: str, output: str | None, min_score: float) -> str:
    """Write the report of the run in `directory`, and return its path. Either may be local or gs://."""
    output = output or f"{directory.rstrip('/')}/report.html"
    with open_run(directory) as run:
        storage.write_bytes(storage.normalize_path(output), render_report(run, min_score).encode())
    return output
