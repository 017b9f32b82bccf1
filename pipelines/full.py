"""The main job: posts in, narrative graphs out."""

from collections.abc import Sequence

from beam_aao.runs.resources import configure_imports
from pipelines.cli import CommandParser, run_command
from pipelines.read_flags import add_read_flags, build_read_options
from schemas.labels import PRESETS

BEAM_FLAGS_HELP = "Beam's own flags pass through: --runner (default DirectRunner), --direct_num_workers and so on."


def create_parser() -> CommandParser:
    parser = CommandParser(prog="beam-aao full", description=__doc__, epilog=BEAM_FLAGS_HELP)
    add = parser.add_argument
    add("--input", nargs="+", action="extend", metavar="GLOB", help="files or directories (default: a bundled sample)")
    add("--output", metavar="DIR", help="a local or gs:// directory (default: aao-output)")
    add("--overwrite", action="store_true", help="replace another run in the output directory")
    add("--max_posts", type=int, metavar="N", help="stop reading after N distinct posts have passed the filters")
    add("--stage_only", action="store_true", help="only read the input; the same command without this flag continues")
    add("--author_key_file", metavar="FILE", help="the key of author_hash (default: a key in your home directory)")
    add_read_flags(parser)
    add = parser.add_argument_group("analysis").add_argument
    add("--model", metavar="DIR", help="a directory written by train (default: the bundled model)")
    add("--vocabulary", metavar="DIR", help="a directory written by build_vocabulary (default: the bundled one)")
    add("--preset", choices=PRESETS, default="default", help="paper: the published link rules and match thresholds")
    add("--proximity_links", action="store_true", help="link each outcome that has no link to the nearest action")
    add("--device", choices=("auto", "cpu", "cuda"), default="auto", help="where the models run (default: auto)")
    add = parser.add_argument_group("clusters").add_argument
    add("--accelerator", metavar="HINT", help="the GPU resource hint of the inference steps")
    add("--shared_filesystem", action="store_true", help="allow local paths, which every remote worker mounts")
    return parser


def is_local_run(arguments: Sequence[str]) -> bool:
    """Return whether `arguments` select the local runner and name no URL. Beam is not imported yet."""
    parser = CommandParser(add_help=False)
    parser.add_argument("--runner", default="DirectRunner")
    runner = parser.parse_known_args(arguments)[0].runner
    return runner == "DirectRunner" and not any("://" in argument for argument in arguments)


def main(arguments: Sequence[str]) -> None:
    parser = create_parser()
    flags, beam_flags = parser.parse_known_args(arguments)
    read_options = build_read_options(flags)
    with configure_imports(is_local_run(arguments)):
        import apache_beam as beam

        from beam_aao.runs.directory import RunDirectory
        from beam_aao.runs.launch import launch_run
        from beam_aao.runs.preflight import build_run_settings
        from beam_aao.runs.runner_options import parse_runner_options
        from beam_aao.transforms.graphs import AnalyzeBatches
        from beam_aao.transforms.sink import WriteManifest, WriteShards, WriteThreadGraphs
        from beam_aao.transforms.source import ReadPartitions, StageInput

    runner = parse_runner_options(beam_flags, own_flag_names=list(parser._option_string_actions))
    settings = build_run_settings(flags, read_options, runner)

    def add_steps(pipeline: beam.Pipeline, directory: RunDirectory) -> None:
        staged = pipeline | "StageInput" >> StageInput(settings, directory)
        if flags.stage_only:
            return
        batches, earlier_receipts = staged | "ReadPartitions" >> ReadPartitions(settings, directory)
        tables = batches | "Analyze" >> AnalyzeBatches(settings.analysis)
        new_receipts = tables | "WriteShards" >> WriteShards(directory)
        receipts = (earlier_receipts, new_receipts) | "WriteThreadGraphs" >> WriteThreadGraphs(directory)
        receipts | "WriteManifest" >> WriteManifest(settings, directory)

    print(launch_run(settings, runner, add_steps, flags.overwrite, flags.stage_only))


if __name__ == "__main__":
    run_command(main)
