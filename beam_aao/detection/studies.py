"""The studies of Ganti and others: detectors on a held-out split, and generalisation across sources."""

from collections.abc import Sequence
from dataclasses import replace

from beam_aao.detection.datasets import check_training_classes, read_detection_posts
from beam_aao.detection.detectors import CLASSICAL_NAMES, create_detector
from beam_aao.evaluation.bootstrap import get_interval_columns
from beam_aao.evaluation.experiments import Results, run_study
from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.splits import Split, create_split, create_test_split, sample_posts
from beam_aao.evaluation.tables import Tables
from udfs.errors import UsageError
from udfs.label_format import LabelledPost

UPSAMPLING_FACTOR = 2


def summarize_detectors(results: Results) -> Tables:
    """Return the precision, recall and F1 of the narrative class, with the interval of F1."""
    rows = [
        {"detector": name, "split": split_name}
        | result.classes["narrative"]["narrative"].format_columns()
        | get_interval_columns(result.intervals, "narrative_f1")
        for name, splits in results.items()
        for split_name, result in splits.items()
    ]
    return {"detection": rows}


def compare_detectors(options: StudyOptions) -> Tables:
    systems = [create_detector(name, options) for name in options.systems or CLASSICAL_NAMES]
    posts = sample_posts(read_detection_posts(options.labels), options.max_posts, options.seed)
    split = create_test_split(posts, options, read_detection_posts)
    check_training_classes([split], options.labels)
    return run_study(systems, [split], options, summarize_detectors)


def create_source_splits(posts: Sequence[LabelledPost], path: str) -> list[Split]:
    """Return `without_SOURCE`, which tests on that source, and `only_SOURCE`, which trains on it with upsampling."""
    if unsourced_ids := [post.post_id for post in posts if not post.record["source"]]:
        raise UsageError(f"{path}: the post {unsourced_ids[0]!r} has no source")
    if len(sources := sorted({post.record["source"] for post in posts})) < 2:
        raise UsageError(f"{path}: too few groups: generalisation needs two sources, but there is only {sources[0]!r}")
    without_splits, only_splits = [], []
    for source in sources:
        inside = [post for post in posts if post.record["source"] == source]
        outside = [post for post in posts if post.record["source"] != source]
        without_splits.append(create_split(f"without_{source}", outside, inside))
        split = create_split(f"only_{source}", inside, outside)
        only_splits.append(replace(split, train_posts=[*split.train_posts] * UPSAMPLING_FACTOR))
    return without_splits + only_splits


def measure_generalization(options: StudyOptions) -> Tables:
    systems = [create_detector(name, options) for name in options.systems or ["svm"]]
    posts = sample_posts(read_detection_posts(options.labels), options.max_posts, options.seed)
    splits = create_source_splits(posts, options.labels)
    check_training_classes(splits, options.labels)
    return run_study(systems, splits, options, summarize_detectors)
