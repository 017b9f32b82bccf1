"""Write a run's report: one HTML file that works offline."""

from collections.abc import Sequence

from beam_aao.queries.catalog import DEFAULT_MIN_SCORE
from pipelines.cli import CommandParser, run_command
from pipelines.query_flags import add_run_flags


def main(arguments: Sequence[str]) -> None:
    parser = CommandParser(prog="beam-aao report", description=__doc__)
    add_run_flags(parser)
    parser.add_argument("--output", help="the HTML file (default: DIR/report.html)")
    parser.set_defaults(min_score=DEFAULT_MIN_SCORE)
    options = parser.parse_args(arguments)
    from beam_aao.report.page import write_report

    print(write_report(options.directory, options.output, options.min_score))


if __name__ == "__main__":
    run_command(main)
