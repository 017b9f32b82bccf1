"""Percentile bootstrap intervals. Threads are resampled, because the posts of one thread are not independent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from beam_aao.evaluation.comparison import Comparison
from beam_aao.evaluation.metrics import ConfusionKey, count_confusions, summarize_confusions
from udfs.label_format import LabelledPost

type Confusions = Counter[ConfusionKey]
type Intervals = dict[str, tuple[float, float]]


def count_thread_confusions(posts: Sequence[LabelledPost], comparisons: Sequence[list[Comparison]]) -> list[Confusions]:
    """Return the confusion counts of each thread, given the comparisons of each post."""
    threads: dict[str, Confusions] = defaultdict(Counter)
    for post, post_comparisons in zip(posts, comparisons, strict=True):
        threads[post.thread_id].update(count_confusions(post_comparisons))
    return list(threads.values())


def sum_confusions(threads: Iterable[Confusions]) -> Confusions:
    total: Confusions = Counter()
    for confusions in threads:
        total.update(confusions)
    return total


def resample_metrics(
    threads: Sequence[Confusions],
    resample_count: int,
    seed: int,
    summarize: Callable[[Mapping[ConfusionKey, int]], dict[str, float]] = summarize_confusions,
) -> Iterator[dict[str, float]]:
    """Yield the metrics of each resample. Equal seeds draw the same threads, which pairs two systems."""
    columns = {key: index for index, key in enumerate(sum_confusions(threads))}
    counts = np.zeros((len(threads), len(columns)))
    for row, confusions in zip(counts, threads, strict=True):
        row[[columns[key] for key in confusions]] = list(confusions.values())
    generator = np.random.default_rng(seed)
    for _ in range(resample_count):
        weights = np.bincount(generator.integers(len(threads), size=len(threads)), minlength=len(threads))
        yield summarize(dict(zip(columns, (weights @ counts).astype(int).tolist(), strict=True)))


def compute_intervals(resamples: Iterable[Mapping[str, float]]) -> Intervals:
    """Return each metric's 95% interval, over the resamples in which it is defined."""
    values = defaultdict(list)
    for metrics in resamples:
        for name, value in metrics.items():
            values[name].append(value)
    return {name: tuple(np.percentile(samples, (2.5, 97.5)).tolist()) for name, samples in values.items()}


def get_interval_columns(intervals: Mapping[str, Sequence[float]], name: str) -> dict[str, float | None]:
    return dict(zip(("ci_low", "ci_high"), intervals.get(name, (None, None)), strict=True))
