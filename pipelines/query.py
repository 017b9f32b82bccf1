"""Answer a named or free SQL question about a finished run."""

import argparse
import os
import sys
from collections.abc import Sequence

from beam_aao.queries.catalog import QUERIES, describe_queries
from pipelines.cli import CommandParser, run_command
from pipelines.query_flags import add_run_flags, parse_count
from udfs.errors import UsageError

FILTER_FLAGS = ("drug", "outcome", "thread", "by_class")
NAMED_QUERY_FLAGS = (*FILTER_FLAGS, "community", "min_score", "min_authors", "evidence", "row", "show_sql")


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = CommandParser(
        prog="beam-aao query",
        description=__doc__,
        epilog=describe_queries(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_run_flags(parser)
    parser.add_argument("name", nargs="?", choices=QUERIES, metavar="NAME", help="a named query; omit it to list them")
    parser.add_argument("--sql", help="DuckDB SQL over the run's tables, instead of NAME")
    parser.add_argument("--drug", action="append", help="a brand, ingredient, class or other treatment; repeatable")
    parser.add_argument("--outcome", action="append", help="an event or condition; repeatable")
    parser.add_argument("--community", action="append", help="count only this community; repeatable")
    parser.add_argument("--thread", action="append", help="a thread_id, for thread_graph; repeatable")
    parser.add_argument("--by_class", action="store_true", default=None, help="pool the drugs of each class")
    parser.add_argument("--min_authors", type=parse_count, help="omit rarer rows (default: 1; 3 for adverse_events)")
    parser.add_argument("--evidence", action="store_true", default=None, help="list the sentences behind the rows")
    parser.add_argument("--row", type=parse_count, help="list the sentences behind this row only, counted from 1")
    parser.add_argument("--show_sql", action="store_true", default=None, help="print the SQL instead of running it")
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table", help="default: table")
    parser.add_argument("--limit", type=parse_count, help="rows to print (default: 40 in a table, all in CSV and JSON)")
    options = parser.parse_args(arguments)
    if options.name and options.sql is not None:
        raise UsageError("give either --sql or a query name, not both")
    unsupported = set(FILTER_FLAGS) - set(QUERIES[options.name].flags) if options.name else NAMED_QUERY_FLAGS
    for flag in sorted(unsupported):
        if getattr(options, flag) is not None:
            raise UsageError(
                f"--{flag} " + (f"does not apply to {options.name}" if options.name else "needs a query name")
            )
    return options


def main(arguments: Sequence[str]) -> None:
    options = parse_arguments(arguments)
    from beam_aao.queries.answers import print_answer

    try:
        print_answer(options, sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; the redirection keeps Python's own flush at exit from failing
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    run_command(main)
