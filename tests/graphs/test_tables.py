import copy
import random
from datetime import UTC, datetime

import pytest

from schemas.labels import SPAN_LABELS
from schemas.tables import TABLES
from tests.graphs.markup import build_batch, build_post, list_edges, list_values, parse_markup
from udfs.annotations import Annotation
from udfs.errors import UsageError
from udfs.graphs.options import GraphOptions
from udfs.posts import Post

STORY = (
    "😀 [My doctor|G] [put me on metformin|A start clinician @0 =metformin] for [diabetes|O =diabetes]. "
    "After two weeks came [nausea|O =nausea], so [I|G] [stopped it|A stop side_effect @4 ^1 =metformin]. "
    "[Headaches|O] remain. People [walk|A hypothetical generic]."
)
STORY_LINKS = [(2, 1), (1, 3), (3, 5)]


def test_triplets_of_a_story():
    triplets = build_post(STORY, STORY_LINKS)["triplets"]
    assert list_values(triplets, "agent_text", "action_text", "outcome_text", "direction", "effect", "score") == [
        ("My doctor", "put me on metformin", "nausea", "action_to_outcome", "adverse_event", 0.7),
        ("My doctor", "put me on metformin", "diabetes", "outcome_to_action", "indication", 0.7),
        ("I", "stopped it", "nausea", "outcome_to_action", "change_cause", 0.7),
        (None, None, "Headaches", None, None, 1.0),
        (None, "walk", None, None, None, 1.0),
    ]
    assert list_values(triplets, "agent_node_id") == ["p:0", "p:0", "p:4", "p:narrator", None]
    assert list_values(triplets, "agent_subject") == ["clinician", "clinician", "narrator", "narrator", None]
    assert list_values(triplets, "indication_concept_name") == ["Diabetes"] * 3 + [None] * 2
    assert list_values(triplets, "onset_days") == [14, None, None, None, None]
    assert list_values(triplets, "action_antecedent_ids")[1:3] == [None, ["p:1"]]
    assert list_values(triplets, "action_change_reason", "action_ingredient_ids")[2] == ("side_effect", ["metformin"])


def test_edges_and_directions_of_a_story():
    tables = build_post(STORY, STORY_LINKS)
    assert list_edges(tables, "PERFORMS") == [("My doctor", "put me on metformin"), ("I", "stopped it")]
    assert list_edges(tables, "EXPERIENCES") == [(None, "diabetes"), (None, "nausea"), (None, "Headaches")]
    assert list_edges(tables, "RESULTS_IN") == [("put me on metformin", "nausea")]
    assert list_edges(tables, "TRIGGERS") == [("diabetes", "put me on metformin"), ("nausea", "stopped it")]
    expected = ["outcome_to_action", "bidirectional", "undetermined", "undetermined"]
    assert list_values(tables["segments"], "causal_direction") == expected
    assert list_values(tables["nodes"], "node_type", "start_char", "end_char").count(("AGENT", None, None)) == 1


def test_triplet_takes_the_outcome_agent_only_for_the_same_subject():
    same = build_post("[Insulin|A other] gave [her|G] [hypos|O other @1].", [(0, 2)])
    different = build_post("[Smoking|A other] gave [me|G] [asthma|O @1].", [(0, 2)])
    assert [list_values(tables["triplets"], "agent_text") for tables in (same, different)] == [["her"], [None]]


def test_triplet_has_the_post_context_and_the_labels_of_its_later_sentence():
    created_at = datetime(2024, 5, 1, tzinfo=UTC)
    parsed = parse_markup("[Aspirin|A]. [Rash|O].", [(0, 1)], community="c", author_hash="h", created_at=created_at)
    parsed[1].segments[1].labels["emotion"] = "fear"
    columns = "thread_id", "community", "author_hash", "created_at", "emotion"
    assert list_values(build_batch([parsed])["triplets"], *columns) == [("t", "c", "h", created_at, "fear")]


def test_spans_without_attributes_have_the_effect_other():
    parsed = parse_markup("[Aspirin|A] caused a [rash|O].", [(0, 1)])
    for span in parsed[1].spans:
        span.labels = {}
    assert list_values(build_batch([parsed])["triplets"], "agent_node_id", "effect") == [("p:narrator", "other")]


def test_unanalysed_post_keeps_its_row_and_yields_nothing():
    post = Post("p", "Tomo 500 mg de metformina.", "t", content_status="non_english")
    row_counts = {name: table.num_rows for name, table in build_batch([(post, Annotation(), [])]).items()}
    assert row_counts == {"posts": 1, "segments": 0, "nodes": 0, "edges": 0, "triplets": 0, "measurements": 0}


def test_empty_batch_has_the_declared_schemas():
    assert all(table.schema == TABLES[name].arrow_schema for name, table in build_batch([]).items())


def test_unknown_preset_is_refused():
    with pytest.raises(UsageError, match="unknown preset 'papers'"):
        GraphOptions("papers")


def test_quoted_story_is_not_the_narrators():
    text = "> [I|G] [stopped insulin|A stop @0] for 3 days and my [sugar hit 40|O].\n\n[Call a doctor|A hypothetical]."
    tables = build_post(text, [(1, 2)])
    quoted_nodes = [row for row in tables["nodes"].to_pylist() if row["is_quoted"]]
    assert [row["node_type"] for row in quoted_nodes] == ["AGENT", "ACTION", "OUTCOME", "QUANTIFIER", "TEMPORAL"]
    assert [row["subject"] for row in quoted_nodes] == ["other"] * 4 + [None]
    assert list_values(tables["triplets"], "is_quoted") == [True, False]
    assert list_values(tables["segments"], "is_quoted") == [True, False]
    assert list_values(tables["measurements"], "is_quoted", "subject") == [(True, "other")]
    assert list_values(tables["posts"], "is_narrative") == [False]
    assert list_edges(tables, "EXPERIENCES") == []


def test_reply_to_a_quote_keeps_its_own_story():
    tables = build_post("> [I|G] [took aspirin|A @0]\n\nSame, and got a [rash|O @0].", [(1, 2)])
    assert list_edges(tables, "EXPERIENCES") == [(None, "rash")]
    assert list_values(tables["triplets"], "is_quoted") == [True]
    assert list_values(tables["posts"], "is_narrative") == [True]


def generate_post(generator, post_id):
    fillers = ("and", "so", ".", "\n", "\n>", "İ", "𝒜", "500 mg", "after two weeks", "daily", "bp 190/120", "because")
    words, span_types = [], []
    for _ in range(generator.randrange(30)):
        if generator.random() < 0.6:
            words.append(generator.choice(fillers))
            continue
        span_types.append(generator.choice("GAO"))
        tasks = {"G": (), "A": ("assertion", "subject", "action_type"), "O": ("assertion", "subject", "valence")}
        labels = " ".join(generator.choice(SPAN_LABELS[task]) for task in tasks[span_types[-1]])
        words.append(
            f"[{generator.choice(('helped', 'the ER', 'sugar 45'))}|{span_types[-1]} {labels} =c{len(words) % 3}]"
        )
    indices = range(len(span_types))
    pairs = [(i, j) for i in indices for j in indices if {span_types[i], span_types[j]} == {"A", "O"}]
    return parse_markup(" ".join(words), [pair for pair in pairs if generator.random() < 0.1], post_id)


@pytest.mark.parametrize("options", [{}, {"proximity_links": True}, {"preset": "paper"}])
def test_invariants_on_random_posts(options):
    generator = random.Random(1)
    parsed_posts = [generate_post(generator, f"p{index}") for index in range(80)]
    original = copy.deepcopy(parsed_posts)
    tables = build_batch(parsed_posts, **options)
    assert parsed_posts == original
    texts = dict(list_values(tables["posts"], "post_id", "text"))
    nodes = {row["node_id"]: row for row in tables["nodes"].to_pylist()}
    assert len(nodes) == tables["nodes"].num_rows
    for node in nodes.values():
        assert node["text"] is None or node["text"] == texts[node["post_id"]][node["start_char"] : node["end_char"]]
        assert not (node["is_quoted"] and node["subject"] == "narrator")
    for post_id, source_id, target_id in list_values(tables["edges"], "post_id", "source_id", "target_id"):
        assert nodes[source_id]["post_id"] == nodes[target_id]["post_id"] == post_id
    event_ids = {key for key, node in nodes.items() if node["node_type"] in ("ACTION", "OUTCOME")}
    triplet_ids = list_values(tables["triplets"], "action_node_id", "outcome_node_id")
    assert {node_id for pair in triplet_ids for node_id in pair} - {None} == event_ids
    assert ("proximity" in list_values(tables["edges"], "link_method")) == bool(options)
    singles = [build_batch([parsed], **options) for parsed in parsed_posts]
    for name, table in tables.items():
        assert table.to_pylist() == [row for single in singles for row in single[name].to_pylist()]
        for column in TABLES[name].columns:
            assert not column.values or set(table[column.name].to_pylist()) <= {*column.values, None}
