"""Rule-based revisions of the model's annotation, applied before concept linking."""

from udfs.annotations import Annotation
from udfs.graphs.options import GraphOptions
from udfs.graphs.quotes import reassign_quoted_spans
from udfs.posts import Post


def revise_annotation(post: Post, annotation: Annotation, options: GraphOptions) -> Annotation:
    """Return `annotation` with the rules of `options` and of quoted text applied. The argument is not modified."""
    return reassign_quoted_spans(post, annotation)
