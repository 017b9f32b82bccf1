"""The studies of Clark and Joshi: cross-validation, the held-out comparison and the single-task ablation."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, pstdev

from beam_aao.evaluation.bootstrap import get_interval_columns
from beam_aao.evaluation.experiments import Results, System, create_neural_system, run_study
from beam_aao.evaluation.metrics import ClassCounts
from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.significance import compute_mcnemar_test, compute_paired_t_test
from beam_aao.evaluation.splits import Split, create_folds, create_test_split, sample_posts
from beam_aao.evaluation.tables import Tables
from beam_aao.evaluation.tfidf_baseline import TfidfAnnotator
from schemas.labels import SEGMENT_LABELS
from udfs.errors import UsageError
from udfs.label_format import LabelledPost, read_label_file

TAGGERS = ("crf", "no_crf", "tfidf")


def create_tagger_systems(options: StudyOptions, default_names: Sequence[str], **overrides: object) -> list[System]:
    names = options.systems or default_names
    if unknown_names := [name for name in names if name not in TAGGERS]:
        raise UsageError(f"unknown system {unknown_names[0]!r}; expected one of {', '.join(TAGGERS)}")
    return [
        System(name, partial(TfidfAnnotator, seed=options.seed))
        if name == "tfidf"
        else create_neural_system(name, options, use_crf=name == "crf", **overrides)
        for name in names
    ]


def collect_classes(posts: Sequence[LabelledPost], task: str) -> set[str]:
    """Return the classes of a sentence task, or for the task `spans` the span types and O."""
    if task == "spans":
        return {"O"} | {span.span_type for post in posts for span in post.annotation.spans}
    return {segment.labels[task] for post in posts for segment in post.annotation.segments if task in segment.labels}


def check_classes(splits: Sequence[Split], tasks: Collection[str], path: str) -> None:
    """Raise UsageError unless each task has two classes to learn and a label to test in each split."""
    for split in splits:
        for task in tasks:
            if len(classes := collect_classes(split.train_posts, task)) < 2:
                raise UsageError(f"{path}: {task} needs two classes, but {split.name} trains on {sorted(classes)} only")
            if not collect_classes(split.test_posts, task) - {"O"}:
                raise UsageError(f"{path}: no test post of {split.name} has a label for {task}")


def read_posts(options: StudyOptions) -> Sequence[LabelledPost]:
    return sample_posts(read_label_file(options.labels), options.max_posts, options.seed)


def list_segment_tasks(posts: Sequence[LabelledPost]) -> list[str]:
    return [task for task in SEGMENT_LABELS if collect_classes(posts, task)]


def summarize_folds(results: Results) -> Tables:
    """Return each metric's mean and population standard deviation over the folds."""
    rows = []
    for system_name, folds in results.items():
        values = defaultdict(list)
        for result in folds.values():
            for name, value in result.metrics.items():
                if system_name != "tfidf" or name.startswith(("span_", "segment_mean", *SEGMENT_LABELS)):
                    values[name].append(value)
        rows += [
            {"system": system_name, "metric": name, "mean": fmean(scores), "sd": pstdev(scores), "folds": len(scores)}
            for name, scores in values.items()
        ]
    return {"cross_validation": rows}


def cross_validate(options: StudyOptions) -> Tables:
    posts = read_posts(options)
    folds = create_folds(posts, options.folds, options.seed)
    tasks = list_segment_tasks(posts)
    has_spans = any("spans" in post.layers for post in posts)
    check_classes(folds, tasks if tasks and not has_spans else ["spans", *tasks], options.labels)
    return run_study(create_tagger_systems(options, ["crf"]), folds, replace(options, resamples=0), summarize_folds)


def summarize_holdout(results: Results) -> Tables:
    """Return span F1 by system and by type, and McNemar's test of the first system against each other one."""
    tables: Tables = {"spans": [], "span_types": [], "mcnemar": []}
    reference_name = next(iter(results))
    for name, splits in results.items():
        result = splits["holdout"]
        interval = get_interval_columns(result.intervals, "span_exact_f1")
        tables["spans"].append({"system": name, "span_exact_f1": result.metrics["span_exact_f1"]} | interval)
        classes = dict(sorted(result.classes["span_exact"].items()))
        for span_type, counts in (classes | {"micro": sum(classes.values(), ClassCounts())}).items():
            tables["span_types"].append({"system": name, "type": span_type} | counts.format_columns())
        if name != reference_name:
            test = compute_mcnemar_test(results[reference_name]["holdout"].span_hits, result.span_hits)
            tables["mcnemar"].append({"first": reference_name, "second": name} | test)
    return tables


def compare_taggers(options: StudyOptions) -> Tables:
    split = create_test_split(read_posts(options), options, read_label_file)
    check_classes([split], ["spans"], options.labels)
    return run_study(create_tagger_systems(options, TAGGERS, tasks=("tags",)), [split], options, summarize_holdout)


def summarize_ablation(results: Results) -> Tables:
    rows = []
    for task in [name for name in results if name != "multitask"]:
        multitask, single_task = (
            [result.metrics[f"{task}_macro_f1"] for result in results[name].values()] for name in ("multitask", task)
        )
        means = {"task": task, "multitask_f1": fmean(multitask), "single_task_f1": fmean(single_task)}
        rows.append(means | compute_paired_t_test(multitask, single_task))
    summary = summarize_folds({"multitask": results["multitask"]})["cross_validation"]
    return {"ablation": rows, "multitask": [row for row in summary if row["metric"].startswith(tuple(results))]}


def run_ablation(options: StudyOptions) -> Tables:
    """Compare one model for all sentence tasks with one model for each, on the same folds."""
    posts = read_posts(options)
    if len(tasks := list_segment_tasks(posts)) < 2:
        raise UsageError(f"{options.labels}: the ablation needs labels for two or more of {', '.join(SEGMENT_LABELS)}")
    folds = create_folds(posts, options.folds, options.seed)
    check_classes(folds, tasks, options.labels)
    task_sets = {"multitask": tuple(tasks)} | {task: (task,) for task in tasks}
    systems = [create_neural_system(name, options, tasks=task_set) for name, task_set in task_sets.items()]
    return run_study(systems, folds, replace(options, resamples=0), summarize_ablation)
