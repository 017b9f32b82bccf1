import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from beam_aao.vocabulary.building import read_normalizer, write_index
from beam_aao.vocabulary.collection import TermCollection
from beam_aao.vocabulary.entries import Entry
from beam_aao.vocabulary.lexicon import DATA_DIRECTORY
from beam_aao.vocabulary.loading import load_linker
from beam_aao.vocabulary.term_files import TermRow, apply_term_rows
from udfs.annotations import Annotation, Span
from udfs.concept_links import ConceptLink
from udfs.concepts.terms import Concept, Origin
from udfs.label_format import read_label_file
from udfs.posts import Post

SPAN_TYPES = {"A": "ACTION", "T": "ACTION", "O": "OUTCOME", "G": "AGENT"}
MARKUP_PATTERN = re.compile(r"\[([ATOG])(=[\d,]*)? ([^\]]+)\]")


def parse_markup(markup, community=None):
    """Parse `[A words]`, `[T a test action]`, `[O=0 words]` (antecedent span 0) and `[A= words]` (unresolved)."""
    spans = []
    for match in MARKUP_PATTERN.finditer(markup):
        start = len(MARKUP_PATTERN.sub(r"\3", markup[: match.start()]))
        span = Span(SPAN_TYPES[match[1]], start, start + len(match[3]), markup.count(". ", 0, match.start()))
        span.labels = {"action_type": "test"} if match[1] == "T" else {}
        span.antecedent_indices = match[2] and tuple(map(int, re.findall(r"\d+", match[2])))
        spans.append(span)
    return Post("1", MARKUP_PATTERN.sub(r"\3", markup), "1", community=community), Annotation(spans=spans)


def link_markup(linker, markup, community=None):
    post, annotation = parse_markup(markup, community)
    return linker.link_annotations([post], [annotation])[0]


@pytest.mark.parametrize(
    ("markup", "expected_name", "expected_source"),
    [
        ("I [A took Ozempic], then [A=0 stopped it]", "Semaglutide", "antecedent"),
        ("The [O nausea] [O=0 went away]", "Nausea", "antecedent"),
        ("For my [O migraines] it [O=0 helped]", "Migraine", "antecedent"),
        ("My [A hysterectomy]: [A=0 the surgery] was long", "Hysterectomy", "antecedent"),
        ("The [A zorblat]: [A=0 the surgery] was long", "Surgery", "span"),
        ("I [A took Ozempic] and [A=0 started metformin]", "Metformin", "span"),
        ("[O High blood sugar], now [O=0 down to 95]", "Blood glucose", "antecedent"),
        ("[O High blood sugar], then it [O=0 got worse]", "Hyperglycemia", "antecedent"),
        ("My [O glucose] [O=0 went low]", "Hypoglycemia", "antecedent"),
        ("My [O blood pressure] [O=0 spiked] on insulin", "Hypertension", "antecedent"),
        ("I [O gained 20 lbs] and [O=0 lost 15]", "Weight loss", "antecedent"),
        ("I [A eat gluten free] and [A=0 took the medicine]", None, None),
        ("I had [O acne]. It helped. Sure. Good [O=0 results]", None, None),
        ("I had [O acne]. Good [O=0 results]", "Acne", "antecedent"),
        ("I [A= stopped it]", None, None),
        ("I had [A= the surgery]", None, None),
        ("On insulin I had two [O lows]", "Hypoglycemia", "span"),
        ("Life has its [O lows]", None, None),
        ("I [T checked my iron]", "Iron studies", "span"),
        ("They [T measured my zinc]", None, None),
        ("After [A zorblat surgery]", "Surgery", "span"),
        ("For migraine I [A take abortive medications]", "Antimigraine drugs", "span"),
        ("I [A take abortive medications]", None, None),
        ("I [A take methotrexate] and had [A=0 the vaccine]", "Vaccine", "span"),
        ("I [A got Shingrix] and [A=0 the vaccine] hurt", "Shingles vaccine", "antecedent"),
        ("One pregnancy after two [O ectopics]", "Ectopic pregnancy", "span"),
        ("The ECG showed [O ectopics]", "Ectopic beats", "span"),
        ("I [A saw my doctor]", "Doctor visit", "span"),
    ],
)
def test_links_last_span(linker, markup, expected_name, expected_source):
    link = link_markup(linker, markup)[-1]
    assert (link.concept_name, link.concept_source) == (expected_name, expected_source)


def test_returns_link_per_span(linker):
    agent, action, unresolved = link_markup(linker, "[G I] [A take Zoloft] and [A= Stopped  THAT]")
    assert agent == ConceptLink()
    assert (action.concept_type, action.brand, action.concept_class) == ("drug", "Zoloft", "SSRIs")
    assert unresolved == ConceptLink(normalized_text="stopped that")


def test_several_antecedents_contribute_ingredients(linker):
    link = link_markup(linker, "On [A metformin] and [A Januvia], I [A=0,1 stopped both]")[-1]
    assert link.ingredient_names == ("Metformin", "Sitagliptin")


@pytest.mark.parametrize(
    ("community", "markup", "expected_name"),
    [
        ("Ozempic", "I [A= took the shot]", "Semaglutide"),
        ("r/WegovyWeightLoss", "My [A= first dose]", "Semaglutide"),
        ("BellsPalsy", "I was [O= diagnosed]", "Bell's palsy"),
        ("Ozempic", "I had [A= the surgery]", None),
        ("diabetes", "I [A= took the shot]", None),
        ("keto", "I [A= took the shot]", None),
        ("Ozempic", "It [O= helped]", None),
    ],
)
def test_community_names_concept(linker, community, markup, expected_name):
    (link,) = link_markup(linker, markup, community)
    assert (link.concept_name, link.concept_source) == (expected_name, expected_name and "community")


def test_term_file_overrides_contextual_senses(tmp_path):
    collection = TermCollection(read_normalizer(DATA_DIRECTORY), {})
    collection.add_source([Entry(Concept("1", "hypoglycemia", "symptom"))], Origin.LEXICON)
    apply_term_rows(collection, [TermRow("", "lows", concept_type="symptom"), TermRow("", "crash", concept_id="none")])
    write_index(collection, tmp_path)
    links = link_markup(load_linker(tmp_path), "Insulin: [O lows], a [O crash], a [O hypo]")
    assert [link.concept_name for link in links] == ["lows", None, "hypoglycemia"]


def test_concurrent_calls_equal_one_batch(linker):
    phrases = ["metfromin", "stopped Paxil", "breathe slowly", "the gym", "zorblat"]
    items = [
        parse_markup(f"[A {phrase} {index}] and [O head is sore {index}]") for index in range(20) for phrase in phrases
    ]
    with ThreadPoolExecutor(4) as executor:
        links = list(executor.map(lambda item: linker.link_annotations([item[0]], [item[1]])[0], items))
    assert links == linker.link_annotations(*zip(*items, strict=True))


def test_links_most_affirmed_events(linker, shared_directory):
    labelled_posts = read_label_file(shared_directory / "labels/dev.jsonl")
    posts = [Post(post.post_id, post.text, post.thread_id) for post in labelled_posts]
    annotations = [post.annotation for post in labelled_posts]
    is_linked = [
        link.concept_id is not None
        for annotation, links in zip(annotations, linker.link_annotations(posts, annotations), strict=True)
        for span, link in zip(annotation.spans, links, strict=True)
        if span.labels.get("assertion") == "affirmed"
    ]
    assert sum(is_linked) >= 0.7 * len(is_linked)


@pytest.mark.parametrize(("score", "expected_name"), [(0.6, None), (0.8, "Metformin")])
def test_improbable_antecedent_passes_on_no_concept(linker, score, expected_name):
    post, annotation = parse_markup("I [A took metformin] and [A=0 stopped it]")
    annotation.spans[1].scores["antecedent"] = score
    assert linker.link_annotations([post], [annotation])[0][1].concept_name == expected_name
