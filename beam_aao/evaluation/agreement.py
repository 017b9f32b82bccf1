"""Agreement between two label files on the posts that both contain."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from beam_aao.evaluation.alignment import align_spans, find_closest_segment
from beam_aao.evaluation.predictions import load_system_predictions, read_gold_posts
from beam_aao.evaluation.significance import compute_alpha
from beam_aao.evaluation.tables import Tables
from beam_aao.evaluation.word_tags import find_words, tag_words
from udfs.annotations import Annotation
from udfs.errors import UsageError
from udfs.label_format import LabelledPost

type ValuePair = tuple[str, object, object]  # task, first value, second value


def pair_labels(first: dict[str, str], second: dict[str, str]) -> Iterator[ValuePair]:
    return ((task, value, second[task]) for task, value in first.items() if task in second)


def pair_links(first: Annotation, second: Annotation, first_indices: dict[int, int]) -> Iterator[ValuePair]:
    """Yield the link in each direction of each action and outcome that both annotations mark."""
    first_links = {(link.source_index, link.target_index) for link in first.links}
    second_links = {
        (first_indices.get(link.source_index), first_indices.get(link.target_index)) for link in second.links
    }
    actions, outcomes = (
        [index for index in first_indices.values() if first.spans[index].span_type == span_type]
        for span_type in ("ACTION", "OUTCOME")
    )
    for pair in ((action, outcome) for action in actions for outcome in outcomes):
        first_value, second_value = ((pair in links, pair[::-1] in links) for links in (first_links, second_links))
        yield "link", first_value, second_value


def pair_values(first_post: LabelledPost, second_post: LabelledPost) -> Iterator[ValuePair]:
    """Yield both values of each unit that both posts label: the post, sentences, words, spans and span pairs."""
    first, second, layers = first_post.annotation, second_post.annotation, first_post.layers & second_post.layers
    if "narrative" in layers:
        yield "narrative", first.is_narrative, second.is_narrative
    for segment in first.segments:
        if closest := find_closest_segment(segment, second.segments):
            yield from pair_labels(segment.labels, closest.labels)
    first_indices = align_spans(first, second)
    if "spans" in layers:
        words = find_words(first_post.text)
        yield from (("bio_tag", a, b) for a, b in zip(tag_words(words, first), tag_words(words, second), strict=True))
    for second_index, first_index in first_indices.items():
        yield from pair_labels(first.spans[first_index].labels, second.spans[second_index].labels)
    if "links" in layers:
        yield from pair_links(first, second, first_indices)


def measure_agreement(labels: str, second: str, device: str = "auto") -> Tables:
    """Return Krippendorff's nominal alpha and the share of equal values, for each task."""
    first_posts = read_gold_posts(labels)
    second_posts = load_system_predictions(first_posts, second, device)
    tasks = defaultdict(list)
    for post in first_posts:
        if other := second_posts.get(post.post_id):
            if other.text != post.text:
                raise UsageError(f"the post {post.post_id!r} has different texts in {labels} and {second}")
            for task, *values in pair_values(post, other):
                tasks[task].append(values)
    rows = [
        {
            "task": task,
            "units": len(pairs),
            "equal_share": fmean(a == b for a, b in pairs),
            "alpha": compute_alpha([(coder, unit, pair[coder]) for unit, pair in enumerate(pairs) for coder in (0, 1)]),
        }
        for task, pairs in sorted(tasks.items())
    ]
    return {"posts": [{"post_count": len(first_posts), "shared_post_count": len(second_posts)}], "agreement": rows}
