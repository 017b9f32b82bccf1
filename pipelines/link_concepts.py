"""Link the phrases on standard input, one per line, and print one JSON object per line."""

import json
import sys
from collections.abc import Sequence

from pipelines.cli import CommandParser, run_command
from schemas.labels import PRESETS
from udfs.errors import UsageError

LINK_FIELDS = (
    *("concept_id", "cui", "concept_name", "match_stage", "match_score"),
    *("concept_type", "concept_class", "brand"),
)


def main(arguments: Sequence[str]) -> None:
    parser = CommandParser(prog="beam-aao link_concepts", description=__doc__)
    parser.add_argument(
        "--vocabulary", metavar="DIR", help="an index from build_vocabulary (default: the built-in one)"
    )
    parser.add_argument("--preset", choices=PRESETS, default="default", help="paper: the published, looser thresholds")
    parser.add_argument("--span_type", choices=("ACTION", "OUTCOME"), help="link only to concepts for this span type")
    options = parser.parse_args(arguments)

    from beam_aao.vocabulary.loading import load_linker

    linker = load_linker(options.vocabulary, options.preset)
    for line_number, line in enumerate(sys.stdin.buffer, 1):
        try:
            phrase = line.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise UsageError(f"line {line_number} of standard input is not UTF-8") from error
        link = linker.link_phrase(phrase, options.span_type)
        print(json.dumps({"phrase": phrase} | {field: getattr(link, field) for field in LINK_FIELDS}), flush=True)


if __name__ == "__main__":
    run_command(main)
