"""Precision, recall, F1 and accuracy, from confusion counts that add up over posts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from beam_aao.evaluation.comparison import Comparison, compare_annotations
from schemas.labels import SEGMENT_LABELS, SPAN_TYPES
from udfs.annotations import Annotation

type ConfusionKey = tuple[str, str | None, str | None]  # task, gold class, predicted class

SPAN_TASKS = ("span_exact", "span_overlap")
RELATION_TASKS = ("link", "antecedent", "triplet", "measurement")


@dataclass(slots=True)
class ClassCounts:
    correct: int = 0
    gold: int = 0
    predicted: int = 0

    def __add__(self, other: "ClassCounts") -> "ClassCounts":  # noqa: UP037  (the trainer also runs on Python 3.12)
        return ClassCounts(self.correct + other.correct, self.gold + other.gold, self.predicted + other.predicted)

    @property
    def precision(self) -> float:
        return self.correct / max(1, self.predicted)

    @property
    def recall(self) -> float:
        return self.correct / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(1, self.gold + self.predicted)

    def format_columns(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "gold", "predicted")}


def count_confusions(comparisons: Iterable[Comparison]) -> Counter[ConfusionKey]:
    return Counter((item.task, item.gold, item.predicted) for item in comparisons)


def count_classes(confusions: Mapping[ConfusionKey, int]) -> dict[str, dict[str, ClassCounts]]:
    """Return the counts of each class of each task."""
    tasks: dict[str, dict[str, ClassCounts]] = defaultdict(lambda: defaultdict(ClassCounts))
    for (task, gold, predicted), count in confusions.items():
        if count and gold is not None:
            tasks[task][gold].gold += count
            tasks[task][gold].correct += count * (gold == predicted)
        if count and predicted is not None:
            tasks[task][predicted].predicted += count
    return tasks


def summarize_confusions(confusions: Mapping[ConfusionKey, int]) -> dict[str, float]:
    """Return the metrics of the tasks that occur in `confusions`. Macro-F1 averages the classes with a gold item."""
    metrics = {}
    for task, classes in count_classes(confusions).items():
        total = sum(classes.values(), ClassCounts())
        if task == "narrative":
            metrics["narrative_f1"] = classes["narrative"].f1
        elif task in SPAN_TASKS:
            metrics[f"{task}_f1"] = total.f1
            metrics |= {f"{task}_{span_type.lower()}_f1": classes[span_type].f1 for span_type in SPAN_TYPES}
        elif task in RELATION_TASKS:
            metrics |= {f"{task}_f1": total.f1, f"{task}_precision": total.precision, f"{task}_recall": total.recall}
        else:
            metrics[f"{task}_accuracy"] = total.recall
            if not task.endswith("link_direction"):
                metrics[f"{task}_macro_f1"] = fmean(counts.f1 for counts in classes.values() if counts.gold)
    if segment_scores := [metrics[name] for task in SEGMENT_LABELS if (name := f"{task}_macro_f1") in metrics]:
        metrics["segment_mean_macro_f1"] = fmean(segment_scores)
    return dict(sorted(metrics.items()))


def compute_metrics(gold: Sequence[Annotation], predicted: Sequence[Annotation]) -> dict[str, float]:
    """Return the unrounded metrics of `predicted`. An F1 of spans, links or antecedents is 0 where there are none."""
    empty_confusions: dict[ConfusionKey, int] = {(task, "", None): 1 for task in (*SPAN_TASKS, "link", "antecedent")}
    pairs = zip(gold, predicted, strict=True)
    confusions = count_confusions(comparison for pair in pairs for comparison in compare_annotations(*pair))
    return {"post_count": len(gold)} | summarize_confusions(empty_confusions) | summarize_confusions(confusions)
