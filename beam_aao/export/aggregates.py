"""Tables for publication, with no text, no id and no small count, and a file that states their method."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from beam_aao.queries.catalog import QUERIES, Parameters, read_sql
from beam_aao.queries.database import Run
from beam_aao.queries.formats import write_csv
from beam_aao.queries.provenance import describe_accuracy, describe_versions
from beam_aao.queries.scripts import build_setup_script

AGGREGATED_QUERIES = ("adverse_events", "change_reasons", "treatments", "risk_signals", "trends")


def write_aggregates(run: Run, parameters: Parameters, directory: Path) -> list[Path]:
    """Write one CSV file for each of AGGREGATED_QUERIES, and methods.md. Return their paths."""
    directory.mkdir(parents=True, exist_ok=True)
    setup_script = build_setup_script(parameters)
    run.connection.execute(setup_script)
    paths, tables = [], []
    for name in AGGREGATED_QUERIES:
        script = f"{QUERIES[name].sql}\n{read_sql(name, __name__)}"
        paths.append(directory / f"{name}.csv")
        with paths[-1].open("w", encoding="utf-8", newline="") as stream:
            write_csv(run.stream_rows(script), stream)
        (counts,) = run.fetch_rows("SELECT count(DISTINCT author_key) AS author_count FROM evidence")
        tables.append({"query": QUERIES[name], "script": script} | counts)
    (denominators,) = run.fetch_rows(read_sql("denominators", __name__))
    environment = Environment(loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True)
    environment.filters["suppress"] = lambda count: (
        f"{count:,}" if count >= parameters.min_authors else f"under {parameters.min_authors}"
    )
    paths.append(directory / "methods.md")
    environment.get_template("methods.md").stream(
        parameters=parameters,
        counts=run.manifest["counts"],
        denominators=denominators,
        versions=describe_versions(run.manifest),
        accuracy=describe_accuracy(run.manifest),
        setup_script=setup_script,
        tables=tables,
    ).dump(str(paths[-1]), encoding="utf-8")
    return paths
