"""Annotated posts from inline markup.

`[words|TYPE option ...]` is a span of TYPE G (agent), A (action) or O (outcome). An option is a label value,
`=concept`, `@index` for the agent or `^index` for an antecedent (`^` alone: unresolved).
A line that starts with `>` is quoted.
"""

import re
from bisect import bisect_right

from schemas.labels import SPAN_ATTRIBUTES, SPAN_LABELS
from udfs.annotations import Annotation, Link, Segment, Span
from udfs.concept_links import ConceptLink
from udfs.graphs.links import revise_annotation
from udfs.graphs.options import GraphOptions
from udfs.graphs.tables import build_tables
from udfs.posts import Post
from udfs.sentences import split_sentences

SPAN = re.compile(r"\[([^|\]]+)\|([GAO])([^\]]*)\]")
SPAN_TYPES = {"G": "AGENT", "A": "ACTION", "O": "OUTCOME"}
DEFAULT_LABELS = {"assertion": "affirmed", "subject": "narrator", "action_type": "use", "valence": "adverse"}
SEGMENT_LABELS = {"stage": "orientation", "emotion": "neutral", "stance": "neutral", "tone": "clinical"}


def parse_span(match):
    span = Span(SPAN_TYPES[match[2]], match.start(), match.start() + len(match[1]), 0)
    attributes, concept = SPAN_ATTRIBUTES[span.span_type], ConceptLink(match[1])
    span.labels = {task: value for task, value in DEFAULT_LABELS.items() if task in attributes}
    for option in match[3].split():
        if option[0] == "=":
            concept = ConceptLink(match[1], option[1:], concept_name=option[1:].title(), ingredient_ids=(option[1:],))
        elif option[0] == "@":
            span.agent_index = int(option[1:])
        elif option[0] == "^":
            span.antecedent_indices = (*(span.antecedent_indices or ()), *map(int, option[1:].split()))
        else:
            span.labels[next(task for task in attributes if option in SPAN_LABELS[task])] = option
    return span, concept


def parse_markup(text, links=(), post_id="p", thread_id="t", **post_fields):
    """Return the post, its annotation and its concept links. `links` holds pairs of span indices."""
    spans, concepts = [], []
    while match := SPAN.search(text):
        span, concept = parse_span(match)
        spans.append(span)
        concepts.append(concept)
        text = text[: match.start()] + match[1] + text[match.end() :]
    segments = [Segment(start, end, dict(SEGMENT_LABELS)) for start, end in split_sentences(text)]
    for span in spans:
        span.segment_index = bisect_right([segment.start for segment in segments], span.start) - 1
    quoted_ranges = tuple(match.span() for match in re.finditer(r"(?m)^>.*", text))
    post = Post(post_id, text, thread_id, quoted_ranges=quoted_ranges, **post_fields)
    return post, Annotation(True, 0.9, segments, spans, [Link(*pair, 0.8, 0.7) for pair in links]), concepts


def build_batch(parsed_posts, **options):
    options = GraphOptions(**options)
    posts, concepts = [item[0] for item in parsed_posts], [item[2] for item in parsed_posts]
    annotations = [revise_annotation(post, annotation, options) for post, annotation, _ in parsed_posts]
    return build_tables(posts, annotations, concepts, options)


def build_post(text, links=(), **options):
    return build_batch([parse_markup(text, links)], **options)


def list_values(table, *names):
    """Return the rows of `table` as tuples of the columns `names`, or as bare values for one name."""
    columns = [table[name].to_pylist() for name in names]
    return columns[0] if len(names) == 1 else list(zip(*columns, strict=True))


def list_edges(tables, edge_type):
    """Return the source text and the target text of each edge of `edge_type`."""
    texts = dict(list_values(tables["nodes"], "node_id", "text"))
    edges = list_values(tables["edges"], "edge_type", "source_id", "target_id")
    return [(texts[source_id], texts[target_id]) for name, source_id, target_id in edges if name == edge_type]
