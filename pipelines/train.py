"""Train a model directory for --model from labelled posts, optionally by distilling a teacher."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from beam_aao.training.settings import TrainingSettings
from pipelines.cli import CommandParser, run_command
from udfs.errors import UsageError
from udfs.label_format import read_label_file

SUMMARY_METRICS = ("span_exact_f1", "link_f1", "antecedent_f1", "segment_mean_macro_f1", "narrative_f1")


def build_parser() -> CommandParser:
    parser = CommandParser(prog="beam-aao train", description=__doc__)
    parser.add_argument("--labels", nargs="+", required=True, help="label files, split into training and validation")
    parser.add_argument("--extra_labels", nargs="+", default=[], help="label files for training only")
    parser.add_argument("--unlabelled", nargs="+", default=[], help="posts for --teacher, in any format of `full`")
    parser.add_argument("--output", type=Path, required=True, help="the model directory to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the model in --output")
    for setting in fields(TrainingSettings):
        is_boolean = isinstance(setting.default, bool)
        options: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction} if is_boolean else {"type": type(setting.default)}
        )
        options |= setting.metadata
        if setting.default is not None:
            options["help"] += " (default: %(default)s)"
        parser.add_argument(f"--{setting.name}", default=setting.default, **options)
    return parser


def read_unlabelled_texts(patterns: Sequence[str]) -> list[str]:
    from beam_aao.readers.inputs import read_posts, resolve_input_files
    from udfs.records.options import ReadOptions
    from udfs.records.results import ParsedPost

    return [
        result.post.analyzable_text
        for input_file in (resolve_input_files(patterns) if patterns else ())
        for result in read_posts(input_file.path, ReadOptions(), author_key=b"unused")
        if isinstance(result, ParsedPost)
    ]


def main(arguments: Sequence[str]) -> None:
    flags = build_parser().parse_args(arguments)
    settings = TrainingSettings(**{setting.name: getattr(flags, setting.name) for setting in fields(TrainingSettings)})
    if flags.output.exists() and any(flags.output.iterdir()) and not flags.overwrite:
        raise UsageError(f"--output {flags.output} is not empty; pass --overwrite to replace a model there")
    posts = [post for path in flags.labels for post in read_label_file(path)]
    extra_posts = [post for path in flags.extra_labels for post in read_label_file(path)]
    unlabelled_texts = read_unlabelled_texts(flags.unlabelled)

    from beam_aao.training.trainer import train_model

    metrics = train_model(posts, flags.output, settings, extra_posts, unlabelled_texts)
    print(f"Wrote {flags.output}. The 8-bit model on {metrics['post_count']} validation posts:")
    for name in SUMMARY_METRICS:
        if name in metrics:
            print(f"  {name:24}{metrics[name]:.3f}")


if __name__ == "__main__":
    run_command(main)
