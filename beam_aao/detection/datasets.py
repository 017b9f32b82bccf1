"""Texts with a narrative label and a source, from a CSV file or a label file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from beam_aao.evaluation.splits import Split, assign_groups
from udfs.errors import UsageError
from udfs.label_format import LabelledPost, Record, parse_labelled_post, read_label_file

LABEL_VALUES = dict.fromkeys(("1", "1.0", "true", "yes", "narrative", "story"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "non-narrative", "non_narrative", "nonnarrative", "nostory", "other"), False
)
MIN_GROUP_COUNT = 2  # of each class: one to train on, and one to select hyperparameters on


def is_label_file(path: str) -> bool:
    return Path(path).suffix.lower() in (".jsonl", ".ndjson", ".json")


def read_csv_records(path: str) -> Iterator[Record]:
    from beam_aao.readers.tabular import read_numbered_rows

    for line_number, row in read_numbered_rows(path, ("text", "label", "source", "thread_id")):
        if missing_columns := {"text", "label"} - row.keys():
            raise UsageError(f"{path} has no column {min(missing_columns)!r}; expected text, label and source")
        if (is_narrative := LABEL_VALUES.get(row["label"].casefold())) is None:
            raise UsageError(f"{path}, line {line_number}: unknown label; expected one of {', '.join(LABEL_VALUES)}")
        if not row["text"]:
            raise UsageError(f"{path}, line {line_number}: text is empty")
        record = {"id": f"{path}, line {line_number}", "thread_id": row.get("thread_id"), "text": row["text"]}
        yield record | {"is_narrative": is_narrative, "source": row.get("source", "")}


def read_detection_posts(path: str) -> list[LabelledPost]:
    """Return the posts of `path` with their narrative label and source, and no other label."""
    if is_label_file(path):
        records = [
            {"id": post.post_id, "thread_id": post.thread_id, "text": post.text}
            | {"is_narrative": post.annotation.is_narrative, "source": str(post.record.get("source") or "")}
            for post in read_label_file(path)
            if "narrative" in post.layers
        ]
    else:
        records = list(read_csv_records(path))
    if not records:
        raise UsageError(f"{path} contains no text with a narrative label")
    return [parse_labelled_post(record) for record in records]


def read_texts(path: str) -> list[str]:
    """Return the texts of a label file, or the column `text` of a CSV file."""
    from beam_aao.readers.tabular import read_numbered_rows

    if is_label_file(path):
        return [post.text for post in read_label_file(path)]
    return [row["text"] for _, row in read_numbered_rows(path, ("text",))]


def count_class_groups(posts: Sequence[LabelledPost]) -> list[int]:
    """Return the number of groups that have a non-narrative post, and of those that have a narrative one."""
    pairs = {(post.annotation.is_narrative, group) for post, group in zip(posts, assign_groups(posts), strict=True)}
    return [sum(label == is_narrative for label, _ in pairs) for is_narrative in (False, True)]


def check_training_classes(splits: Sequence[Split], path: str) -> None:
    for split in splits:
        other_count, narrative_count = counts = count_class_groups(split.train_posts)
        if min(counts) < MIN_GROUP_COUNT:
            raise UsageError(
                f"{path}: {'too few groups' if min(counts) else 'one class only'}: {split.name!r} trains on "
                f"{narrative_count} narrative and {other_count} other groups; each class needs {MIN_GROUP_COUNT}"
            )
