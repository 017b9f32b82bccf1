"""Flags that query, report and export share."""

import argparse

from beam_aao.queries.catalog import DEFAULT_MIN_SCORE


def parse_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"expected a positive integer, not {text!r}")
    return int(text)


def parse_probability(text: str) -> float:
    try:
        if 0 <= (value := float(text)) <= 1:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, not {text!r}")


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="the output directory of `full`, local or gs://")
    parser.add_argument(
        "--min_score",
        type=parse_probability,
        help=f"ignore statements with a lower probability of being right (default: {DEFAULT_MIN_SCORE})",
    )
