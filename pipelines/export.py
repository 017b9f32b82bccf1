"""Export a run as GraphML, Neo4j CSV files, publishable aggregates or BigQuery tables."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from beam_aao.queries.catalog import DEFAULT_MIN_SCORE, Parameters
from pipelines.cli import CommandParser, run_command
from pipelines.query_flags import add_run_flags, parse_count
from udfs.errors import UsageError

DEFAULT_MIN_AUTHORS = 5
FORMAT_FLAGS = {
    "graphml": {"output", "community", "thread"},
    "neo4j": {"output", "community", "thread"},
    "aggregates": {"output", "community", "min_score", "min_authors", "by_class"},
    "bigquery": {"dataset", "overwrite"},
}


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = CommandParser(prog="beam-aao export", description=__doc__)
    add_run_flags(parser)
    parser.add_argument("--format", choices=FORMAT_FLAGS, default="graphml", help="default: graphml")
    parser.add_argument("--output", help="a local file for graphml, else a directory (default: under DIR/exports/)")
    parser.add_argument("--community", action="append", help="export only this community; repeatable")
    parser.add_argument("--thread", action="append", help="export only this thread_id; repeatable")
    parser.add_argument("--by_class", action="store_true", default=None, help="pool the drugs of each class")
    parser.add_argument(
        "--min_authors", type=parse_count, help=f"suppress lower counts (default: {DEFAULT_MIN_AUTHORS})"
    )
    parser.add_argument("--dataset", metavar="PROJECT.DATASET", help="the existing BigQuery dataset to load into")
    parser.add_argument("--overwrite", action="store_true", default=None, help="replace tables not from this run")
    options = parser.parse_args(arguments)
    for flag in sorted(set().union(*FORMAT_FLAGS.values()) - FORMAT_FLAGS[options.format]):
        if getattr(options, flag) is not None:
            raise UsageError(f"--{flag} does not apply to --format={options.format}")
    if options.format == "bigquery":
        if options.dataset is None:
            raise UsageError("--format=bigquery needs --dataset PROJECT.DATASET")
        return options
    name = "graph.graphml" if options.format == "graphml" else options.format
    options.output = options.output or f"{options.directory}/exports/{name}"
    if "://" in options.output:
        raise UsageError(f"--format={options.format} needs a local --output, not {options.output}")
    return options


def main(arguments: Sequence[str]) -> None:
    options = parse_arguments(arguments)
    if options.format == "bigquery":
        from beam_aao.export.bigquery import load_run

        print(*load_run(options.directory, options.dataset, overwrite=bool(options.overwrite)), sep="\n")
        return
    from beam_aao.export.aggregates import write_aggregates
    from beam_aao.export.graphs import write_graphml, write_neo4j
    from beam_aao.queries.database import open_run
    from beam_aao.queries.names import resolve_communities, resolve_threads

    with open_run(options.directory) as run:
        parameters = Parameters(
            communities=options.community and resolve_communities(run, options.community),
            threads=options.thread and resolve_threads(run, options.thread),
            by_class=bool(options.by_class),
            min_score=DEFAULT_MIN_SCORE if options.min_score is None else options.min_score,
            min_authors=options.min_authors or DEFAULT_MIN_AUTHORS,
        )
        write = {"graphml": write_graphml, "neo4j": write_neo4j, "aggregates": write_aggregates}[options.format]
        print(*write(run, parameters, Path(options.output)), sep="\n")


if __name__ == "__main__":
    run_command(main)
