"""Running a pipeline on the chosen runner, with the output directory claimed."""

import importlib.util
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import DebugOptions, SetupOptions, StandardOptions

from beam_aao.runs import storage
from beam_aao.runs.directory import RunDirectory
from beam_aao.runs.local_runner import create_local_runner, run_locally
from beam_aao.runs.manifest import MANIFEST_NAME
from beam_aao.runs.ownership import claim_directory, lock_directory
from beam_aao.runs.packaging import build_wheel
from beam_aao.runs.progress import Progress
from beam_aao.runs.runner_options import RunnerOptions
from beam_aao.runs.settings import RunSettings
from beam_aao.runs.summary import format_summary
from udfs.errors import UsageError

# With any of these flags, the user supplies the package to the workers.
PACKAGE_FLAG_NAMES = {"--sdk_container_image", "--setup_file", "--environment_config", "--environment_options"}
STEP_SUFFIX_PATTERN = re.compile(r" \[while running '.*")
REMOTE_ERROR_PATTERN = re.compile(
    r"^(?:udfs\.errors\.UsageError|OSError|FileNotFoundError|PermissionError): (.+)", re.M
)

type AddSteps = Callable[[beam.Pipeline, RunDirectory], None]


@contextmanager
def translate_worker_errors() -> Iterator[None]:
    """Raise a worker's UsageError as itself. A runner adds the step's name, or delivers only a traceback's text."""
    try:
        yield
    except Exception as error:
        messages = [str(error)] if isinstance(error, UsageError) else REMOTE_ERROR_PATTERN.findall(str(error))
        if not messages:
            raise
        raise UsageError(STEP_SUFFIX_PATTERN.sub("", messages[-1])) from error


def create_pipeline(settings: RunSettings, runner: RunnerOptions, temporary_directory: Path) -> beam.Pipeline:
    if runner.is_local:
        input_size = sum(file.size for file in settings.input_files)
        return beam.Pipeline(create_local_runner(runner.options, input_size, runner.flag_names), runner.options)
    if runner.has_remote_workers and not runner.flag_names & PACKAGE_FLAG_NAMES:
        setup_options = runner.options.view_as(SetupOptions)
        wheel_path = build_wheel(temporary_directory, needs_torch=settings.analysis.device == "cuda")
        setup_options.extra_packages = [*(setup_options.extra_packages or []), str(wheel_path)]
    if importlib.util.find_spec("pip") is None:  # as in uv's environments, where Beam's `pip freeze` would warn
        runner.options.view_as(DebugOptions).add_experiment("disable_logging_submission_environment")
    try:
        return beam.Pipeline(options=runner.options)
    except ValueError as error:  # a missing --project, for example
        raise UsageError(" ".join(str(error).split())) from error


def run_pipeline(pipeline: beam.Pipeline, runner: RunnerOptions, directory: RunDirectory) -> None:
    if runner.is_local:
        with closing(Progress(directory)) as progress:
            run_locally(pipeline, progress.update, lambda: storage.delete_file(directory.attempt_path))
        return
    result = pipeline.run()
    if not runner.options.view_as(StandardOptions).no_wait_until_finish:
        result.wait_until_finish()


def launch_run(
    settings: RunSettings, runner: RunnerOptions, add_steps: AddSteps, overwrite: bool, is_stage_only: bool
) -> str:
    """Start or resume the run whose steps `add_steps` defines, and return a summary of the result."""
    directory = RunDirectory(settings.output_directory, settings.fingerprint)
    with tempfile.TemporaryDirectory(prefix="beam-aao-") as temporary_directory:
        pipeline = create_pipeline(settings, runner, Path(temporary_directory))
        with translate_worker_errors():
            add_steps(pipeline, directory)
            if runner.is_dry_run:
                step_count = len(pipeline.run().job.proto_pipeline.components.transforms)
                return f"Built a Dataflow job graph of {step_count} transforms. Nothing was read, written or submitted."
            with lock_directory(directory.path):
                if not claim_directory(directory, settings, overwrite):
                    message = "This run has already finished; --overwrite repeats it."
                    return f"{message}\n{format_summary(directory.path)}"
                finished_count, total_count = directory.count_partitions()
                if finished_count:
                    print(f"Resuming: {finished_count} of {total_count} partitions are finished.", file=sys.stderr)
                run_pipeline(pipeline, runner, directory)
    if storage.has_file(f"{directory.path}/{MANIFEST_NAME}"):
        return format_summary(directory.path)
    if "--no_wait_until_finish" in runner.flag_names and not runner.is_local:
        return f"Submitted. The run is finished when {directory.path}/{MANIFEST_NAME} exists."
    if not is_stage_only:  # a runner can return normally from a job that was cancelled
        raise UsageError(f"the job ended without writing {directory.path}/{MANIFEST_NAME}; the same command resumes it")
    return f"The input is staged in {directory.path}. The same command without --stage_only continues the run."
