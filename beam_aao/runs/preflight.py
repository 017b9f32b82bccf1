"""The checks before launch, which turn the flags of `full` into a run's settings."""

import argparse
from functools import partial

from beam_aao.models.loading import read_model_config, resolve_device
from beam_aao.readers.author_key import hash_author_key, load_author_key, resolve_key_path
from beam_aao.readers.inputs import InputFile, check_input_file, resolve_input_files
from beam_aao.readers.paths import is_inside
from beam_aao.runs import storage
from beam_aao.runs.ownership import is_run_file
from beam_aao.runs.runner_options import DRY_RUN_BUCKET, RunnerOptions
from beam_aao.runs.settings import SAMPLE_NAME, SAMPLE_PATH, AnalysisSettings, RunSettings
from beam_aao.vocabulary.loading import read_vocabulary_config
from udfs.errors import UsageError
from udfs.graphs.options import GraphOptions
from udfs.records.options import ReadOptions

DEFAULT_OUTPUT = "aao-output"
DRY_RUN_KEY_PATH = f"{DRY_RUN_BUCKET}/author.key"
DATAFLOW_ACCELERATOR = "type:nvidia-l4;count:1;install-nvidia-driver"
CHECKED_FILE_COUNT = 10  # the workers check every file; this catches a wrong flag before --overwrite deletes a run


def check_remote_paths(flags: argparse.Namespace, output: str, author_key_path: str) -> None:
    paths = {"--input": flags.input or [], "--output": [output]}
    paths |= {"--model": [flags.model], "--vocabulary": [flags.vocabulary], "--author_key_file": [author_key_path]}
    for flag, values in paths.items():
        for path in values:
            if path is not None and not storage.is_cloud_path(path):
                raise UsageError(
                    f"{flag} {path} is a local path, which remote workers cannot reach; use a gs:// path, "
                    "or pass --shared_filesystem if every worker mounts it"
                )


def list_input_files(
    patterns: list[str] | None, output_directory: str, read_options: ReadOptions, runner: RunnerOptions
) -> list[InputFile]:
    if patterns is None:
        return [InputFile(SAMPLE_NAME, SAMPLE_PATH.stat().st_size, 0.0)]
    if runner.is_dry_run:  # a dry run contacts no service
        return [InputFile(pattern, 0, 0.0) for pattern in patterns]
    input_files = resolve_input_files(patterns, is_excluded=partial(is_run_file, output_directory))
    for input_file in input_files[:CHECKED_FILE_COUNT]:
        check_input_file(input_file.path, read_options)
    return input_files


def choose_device(flags: argparse.Namespace, runner: RunnerOptions) -> tuple[str, str | None]:
    """Return the device and the accelerator hint. One run uses one device, since the two round differently."""
    if not runner.has_remote_workers:
        device = resolve_device(flags.device)
    else:  # the launcher's own GPU says nothing about the workers
        device = "cuda" if flags.device == "cuda" or (flags.device == "auto" and flags.accelerator) else "cpu"
    if flags.accelerator and not (runner.has_remote_workers and device == "cuda"):
        raise UsageError("--accelerator needs remote workers and a --device other than cpu")
    return device, flags.accelerator or (DATAFLOW_ACCELERATOR if runner.is_dataflow and device == "cuda" else None)


def build_run_settings(flags: argparse.Namespace, read_options: ReadOptions, runner: RunnerOptions) -> RunSettings:
    """Raises UsageError for a fault in the flags, before anything is written to the output directory."""
    if flags.max_posts is not None and flags.max_posts < 1:
        raise UsageError(f"--max_posts must be at least 1, not {flags.max_posts}")
    output = flags.output
    if output is None:
        output = f"{DRY_RUN_BUCKET}/output" if runner.is_dry_run else DEFAULT_OUTPUT
    author_key_path = resolve_key_path(flags.author_key_file or (DRY_RUN_KEY_PATH if runner.is_dry_run else None))
    if runner.has_remote_workers and not flags.shared_filesystem:
        check_remote_paths(flags, output, author_key_path)
    output_directory = storage.normalize_path(output)
    if is_inside(author_key_path, output_directory):
        raise UsageError(f"--author_key_file {author_key_path} must be outside --output {output_directory}")
    input_files = list_input_files(flags.input, output_directory, read_options, runner)
    device, accelerator = choose_device(flags, runner)
    model_directory, vocabulary_directory = (
        None if path is None else storage.normalize_path(path) for path in (flags.model, flags.vocabulary)
    )
    model_config, vocabulary_config = {}, {}
    if not runner.is_dry_run:
        model_config = read_model_config(storage.localize_directory(model_directory))
        vocabulary_config = read_vocabulary_config(storage.localize_directory(vocabulary_directory))
    analysis = AnalysisSettings(
        model_directory=model_directory,
        vocabulary_directory=vocabulary_directory,
        device=device,
        graph_options=GraphOptions(flags.preset, flags.proximity_links),
        model_hash=model_config.get("model_hash"),
        vocabulary_hash=vocabulary_config.get("vocabulary_hash"),
        accelerator=accelerator,
    )
    return RunSettings(
        output_directory=output_directory,
        input_files=tuple(input_files),
        read_options=read_options,
        max_posts=flags.max_posts,
        author_key_path=author_key_path,
        author_key_hash="" if runner.is_dry_run else hash_author_key(load_author_key(author_key_path)),
        analysis=analysis,
        model_config=model_config,
        vocabulary_config=vocabulary_config,
    )
