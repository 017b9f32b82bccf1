"""Show the words that a narrative detector relies on: LIME for one text, GALE for a set."""

import argparse
from collections.abc import Sequence
from dataclasses import fields

from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.tables import format_tables
from pipelines.cli import CommandParser, run_command
from pipelines.study_flags import COUNT, DETECTOR_NAMES, NAMES, TRAINING_FLAGS, add_flags


def create_parser() -> CommandParser:
    parser = CommandParser(prog="beam-aao explain", description=__doc__, argument_default=argparse.SUPPRESS)
    texts = parser.add_mutually_exclusive_group(required=True)
    texts.add_argument("--text", help="one text; also writes a page with shaded words")
    texts.add_argument("--texts", metavar="FILE", help="a CSV with a text column, or a label file")
    detectors = parser.add_mutually_exclusive_group()
    detectors.add_argument("--model", metavar="DIR", help="a model directory (default: the bundled model)")
    detectors.add_argument("--detectors", **NAMES, help=f"one, or two for their difference: {DETECTOR_NAMES}")
    parser.add_argument("--labels", default="", metavar="FILE", help="the CSV or label file that detectors train on")
    parser.add_argument("--output", metavar="FILE", help="the page for --text (default: explanation.html)")
    parser.add_argument("--samples", **COUNT, help="LIME samples for each text (default: 5000)")
    parser.add_argument("--features", **COUNT, help="words in each text's explanation (default: 25)")
    parser.add_argument("--max_texts", **COUNT, help="explain a random sample of N texts")
    parser.add_argument("--max_length", **COUNT, help="skip texts of more than N characters (default: 10000)")
    parser.add_argument("--min_texts", **COUNT, help="list only words with a weight in N texts or more (default: 1)")
    parser.add_argument("--top", **COUNT, help="words listed at each end of a table (default: 10)")
    add_flags(parser, (*TRAINING_FLAGS, "--format"))
    return parser


def main(arguments: Sequence[str]) -> None:
    flags = vars(create_parser().parse_args(arguments))
    from beam_aao.detection.explanation import ExplainOptions, explain_detectors

    output_format = flags.pop("format")
    flags.setdefault("systems", [f"model:{flags.pop('model')}" if "model" in flags else "model"])
    options = ExplainOptions(
        **{field.name: flags.pop(field.name) for field in fields(ExplainOptions) if field.name in flags}
    )
    print(format_tables(explain_detectors(options, StudyOptions(**flags)), output_format))


if __name__ == "__main__":
    run_command(main)
