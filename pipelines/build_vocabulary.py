"""Build a concept index for --vocabulary from the default vocabulary, a UMLS release and term files."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import CommandParser, run_command
from udfs.errors import UsageError


def split_values(arguments: Sequence[str]) -> list[str]:
    return [value.strip() for argument in arguments for value in argument.split(",") if value.strip()]


def main(arguments: Sequence[str]) -> None:
    parser = CommandParser(prog="beam-aao build_vocabulary", description=__doc__)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the index directory to write")
    parser.add_argument("--umls", type=Path, metavar="PATH", help="a directory or archive with MRCONSO and MRSTY")
    for flag, metavar, description in (
        ("--sources", "SAB", "UMLS sources to keep, such as RXNORM (default: all)"),
        ("--semantic_types", "TUI", "UMLS semantic types to keep, such as T184 (default: all clinical ones)"),
        ("--terms", "CSV", "term files that add to or override the other sources"),
    ):
        parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=description)
    parser.add_argument("--exclude_default", action="store_true", help="leave out the default vocabulary")
    options = parser.parse_args(arguments)
    if not options.umls and (options.sources or options.semantic_types):
        raise UsageError("--sources and --semantic_types require --umls")
    if options.exclude_default and not (options.umls or options.terms):
        raise UsageError("--exclude_default requires --umls or --terms")
    if any(argument.partition("=")[2].startswith("gs://") or argument.startswith("gs://") for argument in arguments):
        raise UsageError("build_vocabulary reads and writes local paths; copy the finished directory to gs://")

    from beam_aao.vocabulary import building
    from beam_aao.vocabulary.term_files import read_term_file
    from beam_aao.vocabulary.umls import read_umls

    building.check_output_directory(options.output)
    user_rows = [row for path in options.terms for row in read_term_file(path)]
    filters = split_values(options.sources), split_values(options.semantic_types)
    umls_entries = read_umls(options.umls, *filters) if options.umls else ()
    collection = building.collect_terms(user_rows, umls_entries, not options.exclude_default)
    config = building.write_index(collection, options.output)
    print(f"Wrote {config['concept_count']:,} concepts and {config['term_count']:,} terms to {options.output}")


if __name__ == "__main__":
    run_command(main)
