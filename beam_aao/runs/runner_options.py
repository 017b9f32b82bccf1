"""Beam's own flags: which runner they select, and where its workers are."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from apache_beam.options import pipeline_options as beam_options
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners import create_runner

from udfs.errors import UsageError

LOCAL_RUNNER_NAMES = ("direct", "fnapi", "switchingdirect")
EMBEDDED_FLINK_MASTERS = ("[auto]", "[local]")
DRY_RUN_BUCKET = "gs://dry-run"
DRY_RUN_PLACEHOLDERS = {"project": "dry-run", "region": "us-central1", "temp_location": f"{DRY_RUN_BUCKET}/temp"}
# Beam's Python SDK learns these flags from a running job server, which is too late for the check of unknown flags.
JOB_SERVER_FLAG_NAMES = (
    "--execution_mode_for_batch",
    "--execution_retry_delay",
    "--flink_conf_dir",
    "--max_bundle_size",
    "--max_bundle_time_mills",
    "--number_of_execution_retries",
)


class StrictParser(beam_options._BeamArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def check_beam_flags(flags: Sequence[str], own_flag_names: Sequence[str]) -> None:
    """Refuse an unknown or invalid flag. Beam only logs the first, and prints its whole usage for the second."""
    parser = StrictParser(allow_abbrev=False, conflict_handler="resolve", add_help=False)
    for options_class in beam_options.PipelineOptions.__subclasses__():
        options_class._add_argparse_args(parser)
    for name in JOB_SERVER_FLAG_NAMES:
        parser.add_argument(name)
    if unknown_arguments := parser.parse_known_args(flags)[1]:
        name = unknown_arguments[0].partition("=")[0]
        if not name.startswith("-"):
            raise UsageError(f"unexpected argument {unknown_arguments[0]!r}; input files follow --input")
        matches = difflib.get_close_matches(name, [*own_flag_names, *parser._option_string_actions], n=1)
        raise UsageError(f"unknown flag {name}" + (f"; did you mean {matches[0]}?" if matches else ""))


@dataclass(frozen=True)
class RunnerOptions:
    options: beam_options.PipelineOptions
    flag_names: set[str]
    runner_name: str  # in lower case, without the suffix "runner"

    @property
    def is_local(self) -> bool:
        return self.runner_name in LOCAL_RUNNER_NAMES

    @property
    def is_dataflow(self) -> bool:
        return self.runner_name.endswith("dataflow")

    @property
    def is_dry_run(self) -> bool:
        return bool(self.options.view_as(beam_options.TestOptions).dry_run)

    @property
    def has_remote_workers(self) -> bool:
        """Whether the workers may run on another machine or in a container, without the launcher's files."""
        if self.is_local or self.is_dataflow:
            return self.is_dataflow
        if environment_type := self.options.view_as(beam_options.PortableOptions).environment_type:
            return environment_type != "LOOPBACK"
        flink_master = self.options.view_as(beam_options.FlinkRunnerOptions).flink_master
        return not (self.runner_name == "flink" and flink_master in EMBEDDED_FLINK_MASTERS)


def prepare_dry_run(options: beam_options.PipelineOptions) -> None:
    """Give missing Google Cloud flags placeholders. Without a valid temp_location, Beam would create a bucket."""
    cloud_options = options.view_as(beam_options.GoogleCloudOptions)
    for name, placeholder in DRY_RUN_PLACEHOLDERS.items():
        setattr(cloud_options, name, getattr(cloud_options, name) or placeholder)
    if errors := PipelineOptionsValidator(options, None).validate_gcs_path(cloud_options, "temp_location"):
        raise UsageError(errors[0])


def parse_runner_options(flags: Sequence[str], own_flag_names: Sequence[str]) -> RunnerOptions:
    check_beam_flags(flags, own_flag_names)
    options = beam_options.PipelineOptions(list(flags))
    standard_options = options.view_as(beam_options.StandardOptions)
    runner = standard_options.runner = standard_options.runner or "DirectRunner"
    name = runner.rpartition(".")[2].lower().removesuffix("runner")
    runner_options = RunnerOptions(options, {flag.partition("=")[0] for flag in flags}, name)
    if not runner_options.is_local:
        try:
            create_runner(runner)
        except (ValueError, ImportError, AttributeError) as error:
            raise UsageError(f"--runner={runner}: {error}") from error
    if standard_options.streaming:
        raise UsageError("--streaming is not supported: the job reads files that have an end")
    if runner_options.is_dry_run:
        if not runner_options.is_dataflow:
            raise UsageError(f"--dry_run needs --runner=DataflowRunner, not {runner}")
        prepare_dry_run(options)
    return runner_options
