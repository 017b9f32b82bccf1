"""Grouped partitions of labelled posts, and the check for leakage between them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.tables import Row, Tables
from udfs.errors import UsageError
from udfs.label_format import LabelledPost, read_label_file


@dataclass(frozen=True)
class Split:
    name: str
    train_posts: Sequence[LabelledPost]
    test_posts: Sequence[LabelledPost]


def get_leakage_keys(post: LabelledPost) -> tuple[tuple[str, str], tuple[str, str]]:
    """Return what a training post and a test post must not share: the thread, and the text up to case and spacing."""
    return ("thread", post.thread_id), ("text", " ".join(post.text.casefold().split()))


def collect_leakage_keys(posts: Sequence[LabelledPost]) -> set[tuple[str, str]]:
    return {key for post in posts for key in get_leakage_keys(post)}


def assign_groups(posts: Sequence[LabelledPost]) -> list[int]:
    """Return each post's group number. A group is a thread, merged with the threads that repeat one of its texts."""
    keys = [get_leakage_keys(post) for post in posts]
    components = DisjointSet(key for pair in keys for key in pair)
    for pair in keys:
        components.merge(*pair)
    numbers: dict[tuple[str, str], int] = {}
    return [numbers.setdefault(components[thread_key], len(numbers)) for thread_key, _ in keys]


def count_leakage(split: Split) -> Row:
    shared_kinds = [
        kind for kind, _ in collect_leakage_keys(split.train_posts) & collect_leakage_keys(split.test_posts)
    ]
    return {
        "split": split.name,
        "train_posts": len(split.train_posts),
        "test_posts": len(split.test_posts),
        "shared_threads": shared_kinds.count("thread"),
        "shared_texts": shared_kinds.count("text"),
    }


def check_leakage(labels: str, test_labels: str) -> Tables:
    """Count the threads and texts that two label files share."""
    return {"leakage": [count_leakage(Split("files", read_label_file(labels), read_label_file(test_labels)))]}


def create_split(name: str, train_posts: Sequence[LabelledPost], test_posts: Sequence[LabelledPost]) -> Split:
    """Return a split without those of `train_posts` that share a thread or a text with `test_posts`."""
    test_keys = collect_leakage_keys(test_posts)
    train_posts = [post for post in train_posts if test_keys.isdisjoint(get_leakage_keys(post))]
    if not train_posts:
        raise UsageError(f"split {name!r}: every training post shares a thread or a text with a test post")
    return Split(name, train_posts, test_posts)


def sample_posts(posts: Sequence[LabelledPost], max_posts: int | None, seed: int) -> Sequence[LabelledPost]:
    if max_posts is None or max_posts >= len(posts):
        return posts
    return [posts[index] for index in sorted(random.Random(seed).sample(range(len(posts)), max_posts))]


def apply_splitter(
    posts: Sequence[LabelledPost], splitter: GroupKFold | GroupShuffleSplit, names: Sequence[str]
) -> list[Split]:
    groups, min_group_count = assign_groups(posts), max(2, len(names))
    if (group_count := len(set(groups))) < min_group_count:
        raise UsageError(f"too few groups: the posts form {group_count} by thread_id, and {min_group_count} are needed")
    return [
        Split(name, [posts[index] for index in train_indices], [posts[index] for index in test_indices])
        for name, (train_indices, test_indices) in zip(names, splitter.split(groups, groups=groups), strict=True)
    ]


def create_folds(posts: Sequence[LabelledPost], fold_count: int, seed: int) -> list[Split]:
    if fold_count < 2:
        raise UsageError(f"--folds must be at least 2, not {fold_count}")
    names = [f"fold{index + 1}" for index in range(fold_count)]
    return apply_splitter(posts, GroupKFold(fold_count, shuffle=True, random_state=seed), names)


def create_holdout_split(posts: Sequence[LabelledPost], test_share: float, seed: int) -> Split:
    if not 0 < test_share <= 0.5:
        raise UsageError(f"--test_share must be above 0 and at most 0.5, not {test_share}")
    return apply_splitter(posts, GroupShuffleSplit(1, test_size=test_share, random_state=seed), ["holdout"])[0]


def create_test_split(
    posts: Sequence[LabelledPost], options: StudyOptions, read_file: Callable[[str], Sequence[LabelledPost]]
) -> Split:
    """Return the split that tests on `options.test_labels`, or else on a grouped share of `posts`."""
    if options.test_labels:
        return create_split("holdout", posts, read_file(options.test_labels))
    return create_holdout_split(posts, options.test_share, options.seed)
