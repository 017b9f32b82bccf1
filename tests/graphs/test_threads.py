import copy
import random
from datetime import UTC, datetime

from tests.graphs.markup import build_batch, parse_markup
from udfs.graphs.threads import build_graphs_table, merge_summaries, summarize_posts


def create_thread():
    opening = parse_markup("Help. [Aspirin|A] gave me a [rash|O].", [(0, 1)], "t", community="pain", author_hash="a")
    opening[1].segments[0].labels |= {"stage": "abstract", "emotion": "fear"}
    opening[1].segments[1].labels["emotion"] = "fear"
    created_at = datetime(2020, 1, 1, tzinfo=UTC)
    return [
        parse_markup("> One. Two. Three.\nSame.", (), "a", parent_id="t", author_hash="b", created_at=created_at),
        opening,
        parse_markup("", (), "b", parent_id="a"),
        parse_markup("", (), "c", parent_id="t", author_hash="a"),
    ]


def test_graph_row():
    assert build_graphs_table(summarize_posts(build_batch(create_thread()))).to_pylist() == [
        {
            "thread_id": "t",
            "community": "pain",
            "post_count": 4,
            "author_count": 2,
            "node_count": 3,
            "edge_count": 3,
            "triplet_count": 1,
            "stages": ["abstract", "orientation"],
            "dominant_emotion": "fear",
            "dominant_stance": "neutral",
            "dominant_tone": "clinical",
        }
    ]


def test_thread_without_its_opening_post_or_any_sentence():
    tables = build_batch(
        [parse_markup("", (), "reply", "t", parent_id="t", community="pain"), parse_markup("", (), "u", "u")]
    )
    rows = build_graphs_table(summarize_posts(tables)).select(["community", "stages", "dominant_tone", "node_count"])
    assert [tuple(row.values()) for row in rows.to_pylist()] == [("pain", None, None, 0), (None, [], None, 0)]


def test_merge_is_associative_and_commutative_and_keeps_its_arguments():
    posts, generator = create_thread(), random.Random(0)
    (expected,) = summarize_posts(build_batch(posts))
    parts = [summarize_posts(build_batch([post]))[0] for post in posts]
    for _ in range(30):
        generator.shuffle(parts)
        original, index = copy.deepcopy(parts), generator.randrange(len(parts) + 1)
        assert merge_summaries([merge_summaries(parts[:index]), merge_summaries(parts[index:])]) == expected
        assert parts == original
