"""The `beam-aao` command, and the error handling that all commands share."""

import argparse
import importlib
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from udfs.errors import UsageError

COMMANDS = {
    "full": "turn posts into narrative graphs and Parquet tables",
    "query": "answer a named or free SQL question about a run",
    "report": "write a run's HTML report",
    "export": "export a run as GraphML, Neo4j CSV, aggregates or BigQuery tables",
    "link_concepts": "link phrases on standard input to concepts",
    "build_vocabulary": "build a concept index from UMLS or a term file",
    "train": "train a model directory",
    "evaluate": "measure a model on labelled posts",
    "explain": "show the words that a narrative detector relies on",
    "collect": "download Reddit threads through PRAW",
}


class CommandParser(argparse.ArgumentParser):
    """An argument parser that accepts no abbreviated flag and raises UsageError for an invalid one."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **{"allow_abbrev": False} | kwargs)  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def run_command(command: Callable[[Sequence[str]], None], arguments: Sequence[str] | None = None) -> None:
    """Call `command`. Exit with one line on standard error for a fault that the user can correct."""
    try:
        command(sys.argv[1:] if arguments is None else arguments)
    except (UsageError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: module {error.name} is not installed; README.md lists the extra that each command needs")
    except KeyboardInterrupt:
        sys.exit(130)


def dispatch_command(arguments: Sequence[str]) -> None:
    parser = CommandParser(
        prog="beam-aao",
        epilog="commands:\n" + "\n".join(f"  {name:18}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="COMMAND --help lists its flags")
    importlib.import_module(f"pipelines.{parser.parse_args(arguments[:1]).command}").main(arguments[1:])


def main() -> None:
    run_command(dispatch_command)
