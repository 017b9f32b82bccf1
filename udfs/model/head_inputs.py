"""The index arrays through which the heads read token states, for one post or for several concatenated posts.

Only spans near each other are paired, so time and memory are linear in the length of a post.
"""

from collections.abc import Sequence

import numpy as np

from udfs.model.encoding import EncodedText

type HeadInputs = dict[str, np.ndarray]

AGENT_TYPE, ACTION_TYPE, OUTCOME_TYPE = range(3)
# Maximum distances between two spans, counted in spans.
AGENT_RADIUS, LINK_RADIUS, ANTECEDENT_RADIUS = 8, 24, 48
# The leading classes of the agent head (no agent) and of the antecedent head (specific, unresolved).
AGENT_NULL_COUNT, ANTECEDENT_NULL_COUNT = 1, 2
# For each input that holds indices, what it indexes. -1 is an absent index.
INDEXED_ITEMS = {
    "post_tokens": "token",
    "post_segments": "segment",
    "post_spans": "span",
    "segment_tokens": "token",
    "segment_posts": "post",
    "span_tokens": "token",
    "span_segments": "segment",
    "pairs": "span",
    "agent_slots": "slot",
    "antecedent_slots": "slot",
}


def find_pairs(span_types: np.ndarray, span_segments: np.ndarray) -> np.ndarray:
    """Return the (earlier, later) span indices that a link, an agent or an antecedent can join."""
    distances = np.arange(1, min(ANTECEDENT_RADIUS + 1, len(span_types)))
    later = np.arange(len(span_types))[:, None] + distances
    is_in_range = later < len(span_types)
    later *= is_in_range
    first_types, second_types = span_types[:, None], span_types[later]
    is_first_event, is_second_event = first_types != AGENT_TYPE, second_types != AGENT_TYPE
    is_event_pair = is_first_event & is_second_event & ((first_types == second_types) | (distances <= LINK_RADIUS))
    is_same_segment = span_segments[:, None] == span_segments[later]
    is_agent_pair = (is_first_event != is_second_event) & is_same_segment & (distances <= AGENT_RADIUS)
    rows, columns = np.nonzero(is_in_range & (is_event_pair | is_agent_pair))
    return np.stack([rows, rows + columns + 1], 1)


def build_head_inputs(text: EncodedText, spans: np.ndarray) -> HeadInputs:
    """Return the inputs for `spans`, whose rows are (type index, first word, end word).

    Pair p has the slots 2p (the earlier span refers to the later) and 2p + 1 (the reverse). Column c of a span's
    `*_slots` row is its reference to the span at distance c - radius. No input is empty: a post without spans gets
    a placeholder span, and the last pair is always a placeholder.
    """
    spans = spans if len(spans) else np.array([[AGENT_TYPE, 0, 1]])
    span_types, segment_count = np.ascontiguousarray(spans[:, 0]), len(text.sentence_tokens)
    span_segments = np.maximum(text.sentence_words[:, 0].searchsorted(spans[:, 1], "right") - 1, 0)
    pairs = find_pairs(span_types, span_segments)
    sources, targets, slots = pairs.ravel(), pairs[:, ::-1].ravel(), np.arange(pairs.size)
    source_types, target_types = span_types[sources], span_types[targets]

    def build_slots(is_selected: np.ndarray, radius: int) -> np.ndarray:
        matrix = np.full((len(spans), 2 * radius + 1), -1)
        matrix[sources[is_selected], (targets - sources)[is_selected] + radius] = slots[is_selected]
        return matrix

    indices = np.arange(segment_count)
    positions = [indices / segment_count, indices == 0, indices == segment_count - 1]
    return {
        "post_tokens": np.array([[0, text.token_count]]),
        "post_segments": np.array([[0, segment_count]]),
        "post_spans": np.array([[0, len(spans)]]),
        "segment_tokens": text.sentence_tokens,
        "segment_posts": np.zeros(segment_count, np.int64),
        "segment_positions": np.stack(positions, 1, dtype=np.float32),
        "span_tokens": np.stack([text.word_tokens[spans[:, 1], 0], text.word_tokens[spans[:, 2] - 1, 1]], 1),
        "span_types": span_types,
        "span_segments": span_segments,
        "pairs": np.concatenate([pairs, [[0, 0]]]),
        "agent_slots": build_slots(target_types == AGENT_TYPE, AGENT_RADIUS),
        "antecedent_slots": build_slots(source_types == target_types, ANTECEDENT_RADIUS),
    }


def find_link_pairs(inputs: HeadInputs) -> np.ndarray:
    """Return a mask of the pairs that join an action and an outcome."""
    return inputs["span_types"][inputs["pairs"]].sum(1) == ACTION_TYPE + OUTCOME_TYPE


def count_items(posts: Sequence[HeadInputs]) -> dict[str, np.ndarray]:
    """Return each post's number of tokens, segments, spans, pairs and slots."""
    counts = {item: np.array([post[f"post_{item}s"][0, 1] for post in posts]) for item in ("token", "segment", "span")}
    pair_counts = np.array([len(post["pairs"]) for post in posts])
    return counts | {"post": np.ones(len(posts), np.int64), "pair": pair_counts, "slot": 2 * pair_counts}


def concatenate_head_inputs(posts: Sequence[HeadInputs]) -> HeadInputs:
    offsets = {item: np.cumsum(counts) - counts for item, counts in count_items(posts).items()}
    inputs = {}
    for name in posts[0]:
        values = inputs[name] = np.concatenate([post[name] for post in posts])
        if name in INDEXED_ITEMS:
            row_offsets = np.repeat(offsets[INDEXED_ITEMS[name]], [len(post[name]) for post in posts])
            values += (values >= 0) * row_offsets.reshape(-1, *[1] * (values.ndim - 1))
    return inputs
