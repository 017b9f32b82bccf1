"""Predictions for labelled posts: from a model, from the tables of a run, or from a file in the label format."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from operator import itemgetter
from pathlib import Path

from tqdm import tqdm

from beam_aao.evaluation.run_tables import convert_tables, read_post_tables
from udfs.concept_links import ConceptLink
from udfs.errors import UsageError
from udfs.graphs.options import GraphOptions
from udfs.label_format import LabelledPost, Record, parse_labelled_post, read_label_file
from udfs.posts import Post

BATCH_SIZE = 64
MEASUREMENT_TYPES = {"measurement_type": str, "start": int, "end": int}


def check_measurements(post: LabelledPost) -> None:
    for item in post.record.get("measurements") or []:
        if not isinstance(item, dict) or not all(isinstance(item.get(k), t) for k, t in MEASUREMENT_TYPES.items()):
            raise UsageError(f"the measurements of the post {post.post_id!r} each need {', '.join(MEASUREMENT_TYPES)}")


def read_gold_posts(path: str) -> list[LabelledPost]:
    """Read a label file whose posts are joined with others by id."""
    posts = read_label_file(path)
    post_id, count = Counter(post.post_id for post in posts).most_common(1)[0]
    if count > 1:
        raise UsageError(f"{path}: the id {post_id!r} occurs {count} times")
    for post in posts:
        check_measurements(post)
    return posts


def create_unchanged_post(labelled_post: LabelledPost) -> Post:
    """Return the post as the pipeline reads it, unless cleaning would change the text and so move the labels."""
    from udfs.records.conversion import create_post

    post = create_post(labelled_post.post_id, labelled_post.text)
    return post if post.text == labelled_post.text else Post(post.post_id, labelled_post.text, post.thread_id)


def predict_records(gold: Sequence[LabelledPost], model: str | None, device: str, preset: str) -> dict[str, Record]:
    """Apply the model and the graph rules of `full` to the labelled texts. Concepts are not scored, nor linked."""
    from beam_aao.models.loading import load_annotator
    from udfs.graphs.links import revise_annotation
    from udfs.graphs.tables import build_tables

    annotator, options = load_annotator(model, device), GraphOptions(preset=preset)
    records: dict[str, Record] = {}
    for batch in tqdm(list(batched(gold, BATCH_SIZE, strict=False)), unit="batch", disable=None, leave=False):
        posts = [create_unchanged_post(post) for post in batch]
        annotations = annotator.annotate([post.analyzable_text for post in posts])
        annotations = [revise_annotation(*pair, options) for pair in zip(posts, annotations, strict=True)]
        concept_links = [[ConceptLink()] * len(annotation.spans) for annotation in annotations]
        records |= convert_tables(build_tables(posts, annotations, concept_links, options))
    return records


def parse_prediction(record: Record, gold: LabelledPost) -> LabelledPost:
    """Parse `record` with its scores. A score that it does not state is NaN."""

    def get_score(item: Record, key: str) -> float:
        if item.get(key) is not None and not 0 <= item[key] <= 1:
            raise ValueError(f"{key} {item[key]} is not between 0 and 1")
        return math.nan if item.get(key) is None else item[key]

    post = parse_labelled_post({"text": gold.text} | record, gold.post_id)
    check_measurements(post)
    annotation = post.annotation
    for span, item in zip(annotation.spans, sorted(record.get("spans") or [], key=itemgetter("start")), strict=True):
        span.score = get_score(item, "score")
    for link, item in zip(annotation.links, record.get("links") or [], strict=True):
        link.score, link.triplet_score = get_score(item, "score"), get_score(item, "triplet_score")
    return replace(post, annotation=replace(annotation, narrative_score=get_score(record, "narrative_score")))


def read_prediction_file(path: str, gold: Sequence[LabelledPost]) -> dict[str, LabelledPost]:
    """Return the predictions for `gold`, by id. A record without `text` refers to the labelled text."""
    gold_posts, predictions = {post.post_id: post for post in gold}, {}
    with open(path, "rb") as lines:
        for line_number, line in enumerate(lines, 1):
            try:
                if line.strip() and (post_id := str((record := json.loads(line))["id"])) in gold_posts:
                    if post_id in predictions:
                        raise ValueError(f"the id {post_id!r} is repeated")
                    predictions[post_id] = parse_prediction(record, gold_posts[post_id])
            except KeyError as error:
                raise UsageError(f"{path}, line {line_number}: missing field {error}") from error
            except (ValueError, TypeError, AttributeError) as error:
                raise UsageError(f"{path}, line {line_number}: {error}") from error
    return predictions


def load_predictions(
    gold: Sequence[LabelledPost], model: str | None, predictions: str | None, device: str, preset: str
) -> dict[str, LabelledPost]:
    """Return predictions by id: those in the file or run directory `predictions`, or else those of `model`."""
    if predictions and not Path(predictions).is_dir():
        posts = read_prediction_file(predictions, gold)
    else:
        if predictions:
            records = convert_tables(read_post_tables(predictions, [post.post_id for post in gold]))
        else:
            records = predict_records(gold, model, device, preset)
        posts = {
            post.post_id: parse_prediction(records[post.post_id], post) for post in gold if post.post_id in records
        }
    if not posts:
        raise UsageError(f"{predictions} has no post with the id of a labelled post")
    return posts


def load_system_predictions(gold: Sequence[LabelledPost], system: str, device: str) -> dict[str, LabelledPost]:
    """`system` is `model`, `model:DIR`, a run directory or a prediction file."""
    kind, _, model_directory = system.partition(":")
    return load_predictions(gold, model_directory or None, None if kind == "model" else system, device, "default")


def fill_predictions(gold: Sequence[LabelledPost], predictions: dict[str, LabelledPost]) -> list[LabelledPost]:
    """Return the prediction for each of `gold`, and an empty one where there is none."""
    return [predictions.get(post.post_id) or parse_prediction({}, post) for post in gold]
