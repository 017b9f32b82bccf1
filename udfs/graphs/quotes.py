"""Text that the writer quotes from someone else, which is never the writer's own story."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from udfs.annotations import Annotation
from udfs.posts import Post
from udfs.ranges import TextRange


def flag_quoted(post: Post, ranges: Sequence[TextRange]) -> list[bool]:
    """Return whether each of `ranges` overlaps `post.quoted_ranges`, which are sorted and disjoint."""
    quotes = post.quoted_ranges
    if not quotes:
        return [False] * len(ranges)
    indices = (bisect_right(quotes, item.start, key=itemgetter(1)) for item in ranges)
    return [index < len(quotes) and quotes[index][0] < item.end for index, item in zip(indices, ranges, strict=True)]


def reassign_quoted_spans(post: Post, annotation: Annotation) -> Annotation:
    """Return `annotation` with the narrator's quoted events given to the subject `other`.

    No agent crosses the boundary of a quote, and a post whose only factual events are quoted is not a narrative.
    """
    quoted_flags = flag_quoted(post, annotation.spans)
    if not any(quoted_flags):
        return annotation
    spans, has_own_event = [], False
    for span, is_quoted in zip(annotation.spans, quoted_flags, strict=True):
        if span.agent_index is not None and quoted_flags[span.agent_index] != is_quoted:
            span = replace(span, agent_index=None)
        if span.span_type != "AGENT":
            if is_quoted and span.labels.get("subject", "narrator") == "narrator":
                span = replace(span, labels=span.labels | {"subject": "other"})
            has_own_event |= not is_quoted and span.labels.get("assertion") != "hypothetical"
        spans.append(span)
    if has_own_event:
        return replace(annotation, spans=spans)
    return replace(annotation, spans=spans, is_narrative=False, narrative_score=0.0)
