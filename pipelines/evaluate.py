"""Measure a model on labelled posts, or run one of the studies."""

import argparse
import pkgutil
from collections.abc import Sequence
from typing import NamedTuple

from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.tables import format_tables
from pipelines.cli import CommandParser, run_command
from pipelines.study_flags import TRAINING_FLAGS, add_flags
from udfs.errors import UsageError


class Study(NamedTuple):
    """`function` is a name below `beam_aao`. It takes StudyOptions if the study trains, and otherwise the flags."""

    summary: str
    function: str
    flags: tuple[str, ...]


EXPERIMENT_FLAGS = ("--max_posts", *TRAINING_FLAGS, "--output:results", "--only")
BUILDER_FLAGS = ("--labels", "--encoder", *EXPERIMENT_FLAGS)
DETECTION_FLAGS = ("--labels:detection", "--detectors", "--resamples", *EXPERIMENT_FLAGS)
SCORE = Study(
    "score a model: metrics with intervals, by class, calibration and narrative blindness",
    "evaluation.scoring:score_model",
    ("--labels", "--model", "--predictions", "--errors", "--preset", "--device", "--resamples", "--seed"),
)
STUDIES = {
    "compare": Study(
        "score two systems, with paired intervals and McNemar's test",
        "evaluation.scoring:compare_systems",
        ("first", "second", "--labels", "--device", "--resamples", "--seed"),
    ),
    "cross_validate": Study(
        "grouped cross-validation",
        "evaluation.builder_studies:cross_validate",
        (*BUILDER_FLAGS, "--systems", "--folds", "--preset", "--sentence_encoder"),
    ),
    "holdout": Study(
        "span F1 of the CRF, no-CRF and TF-IDF taggers, with McNemar's test",
        "evaluation.builder_studies:compare_taggers",
        (*BUILDER_FLAGS, "--systems", "--test_labels", "--test_share", "--resamples"),
    ),
    "ablation": Study(
        "multitask against single-task sentence models, with paired t intervals",
        "evaluation.builder_studies:run_ablation",
        (*BUILDER_FLAGS, "--folds"),
    ),
    "detection": Study(
        "narrative detectors on a held-out split",
        "detection.studies:compare_detectors",
        (*DETECTION_FLAGS, "--test_labels", "--test_share"),
    ),
    "generalization": Study(
        "narrative detectors trained without one source, and on one source alone",
        "detection.studies:measure_generalization",
        DETECTION_FLAGS,
    ),
    "leakage": Study(
        "count the threads and texts that two label files share",
        "evaluation.splits:check_leakage",
        ("--labels", "--test_labels:leakage"),
    ),
    "agreement": Study(
        "Krippendorff's alpha between two label files",
        "evaluation.agreement:measure_agreement",
        ("--labels", "second", "--device"),
    ),
    "cascade": Study(
        "the share of each concept matching stage in a run", "evaluation.cascade:measure_cascade", ("run_directory",)
    ),
    "sample_graphs": Study(
        "write a page of random graphs and a blank rating sheet",
        "evaluation.ratings:sample_graphs",
        ("run_directory", "--output:directory", "--graph_count", "--seed"),
    ),
    "summarize_ratings": Study("summarise filled rating sheets", "evaluation.ratings:summarize_ratings", ("sheets",)),
    "export_tasks": Study(
        "write pre-filled Label Studio tasks, least certain first",
        "evaluation.task_export:export_tasks",
        ("--input", "--output:directory", "--model", "--exclude", "--task_count", "--device"),
    ),
    "import_tasks": Study(
        "convert a Label Studio export to a label file",
        "evaluation.task_import:import_tasks",
        ("export_file", "--output:labels", "--annotator"),
    ),
}


def main(arguments: Sequence[str]) -> None:
    name = arguments[0] if arguments and not arguments[0].startswith("-") else ""
    if name and name not in STUDIES:
        raise UsageError(f"unknown study {name!r}; expected --labels FILE or one of {', '.join(STUDIES)}")
    study = STUDIES.get(name, SCORE)
    study_list = "".join(f"\n  {key:19}{item.summary}" for key, item in STUDIES.items())
    parser = CommandParser(
        prog=f"beam-aao evaluate {name}".strip(),
        description=study.summary,
        epilog=None if name else f"studies (beam-aao evaluate STUDY --help):{study_list}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_flags(parser, (*study.flags, "--format"))
    flags = vars(parser.parse_args(arguments[bool(name) :]))
    output_format = flags.pop("format")
    function = pkgutil.resolve_name(f"beam_aao.{study.function}")
    tables = function(StudyOptions(**flags)) if "--only" in study.flags else function(**flags)
    print(format_tables(tables, output_format))


if __name__ == "__main__":
    run_command(main)
