import itertools
import json
import random
import string

import pytest

from beam_aao.vocabulary.loading import load_linker
from beam_aao.vocabulary.published import read_diseases
from udfs.errors import UsageError


def parse_cases(text):
    return [tuple(part.strip() or None for part in line.split(">")) for line in text.strip().splitlines()]


LINKED_PHRASES = parse_cases("""
    stopped taking metformin > Metformin
    put me on 50mg of Zoloft > Sertraline
    my tummy hurts > Abdominal pain
    pain in the lower back > Low back pain
    the pain came back > Pain
    HYPOGLYCAEMIA > Hypoglycemia
    hypo-thyroid > Hypothyroidism
    Ménière’s > Meniere's disease
    type II diabetic > Type 2 diabetes
    T1D > Type 1 diabetes
    pre-diabetes > Prediabetes
    hepatitis A > Hepatitis A
    hep C > Hepatitis C
    vitamin B-12 > Vitamin B12
    vitamin E > Vitamin E
    blood sugar was way too low > Hypoglycemia
    high blood sugars > Hyperglycemia
    blood sugar dropped to 95 > Blood glucose
    BP went down > Blood pressure
    A1c fell to 5.9 > Hemoglobin A1c
    lost almost 12 kg > Weight loss
    down another 4 pounds > Weight loss
    put on a lot of weight > Weight gain
    couldn't sleep at all > Insomnia
    slept too much > Hypersomnia
    can't stop crying > Crying
    unable to cry > Inability to cry
    killed my sex drive > Loss of libido
    higher sex drive > Increased libido
    electric shocks in my head > Brain zaps
    emotionally numb > Emotional blunting
    insomnia as a side effect > Insomnia
    glucose runs around 200 > Blood glucose
    dizzy spells > Dizziness
    cold sores > Cold sore
    quit smoking cold turkey > Smoking
    Lantus insulin > Insulin glargine
    insulin resistance > Insulin resistance
    alcohol > Alcohol
    alcoholic > Alcoholism
    fentanyl patch > Fentanyl
    roflumilast > Roflumilast
    arachnodactyly > Arachnodactyly
    had an abortion > Induced abortion
    stimulant > Stimulants
    electrical stimulation > Electrical stimulation
    drove to the hospital > Hospital visit
    admitted to the hospital > Hospitalization
    Hashimoto's disease > Hashimoto's thyroiditis
    cirrhosis of the liver > Cirrhosis
    low-dose aspirin > Aspirin
    upper respiratory tract infection > Upper respiratory infection
    Reiter syndrome > Reactive arthritis
""")
UNLINKED_PHRASES = [
    *("", "   ", "?!", "42", "the", "stopped it", "quit cold turkey", "cold weather", "sick of waiting"),
    *("over the counter", "160 over 100", "tested negative", "met my goal", "it does not return", "my doctor"),
    *("cheese factory", "no nausea", "low zinc", "metformin or glipizide", "hydrolyzing", "smiling"),
    *("jumped", "club", "fertility", "ipod", "soulmate", "wake up", "shocked"),
    "nausea " * 100,
]
TWINS = [
    ("hypoglycemia", "hyperglycemia"),
    ("hypotension", "hypertension"),
    ("hypothyroidism", "hyperthyroidism"),
    ("hypokalemia", "hyperkalemia"),
    ("bradycardia", "tachycardia"),
    ("hydroxyzine", "hydralazine"),
    ("citalopram", "escitalopram"),
    ("prednisone", "prednisolone"),
    ("clonidine", "klonopin"),
    ("celexa", "celebrex"),
    ("modafinil", "armodafinil"),
    ("dysphagia", "dysphasia"),
    ("type 1 diabetes", "type 2 diabetes"),
]


@pytest.mark.parametrize(("phrase", "expected_name"), LINKED_PHRASES)
def test_links_phrase(linker, phrase, expected_name):
    link = linker.link_phrase(phrase)
    assert (link.concept_name, link.match_stage, link.match_score) == (expected_name, "exact", 1.0)


@pytest.mark.parametrize("phrase", UNLINKED_PHRASES, ids=lambda phrase: phrase[:30])
def test_leaves_phrase_unlinked(linker, phrase):
    link = linker.link_phrase(phrase)
    assert (link.concept_id, link.match_stage, link.match_score) == (None, None, None)


@pytest.mark.parametrize(
    ("phrase", "unrelated_word"),
    [
        ("abortive medications", "abortion"),
        ("stimulation", "stimulants"),
        ("inhale", "inhaler"),
        ("tolerate", "tolerance"),
        ("embolization", "embolism"),
        ("hypnotism", "hypnotics"),
        ("clotting", "clot"),
        ("coldness", "cold"),
        ("went into shock", "shocks"),
    ],
)
def test_shared_stem_does_not_merge_concepts(linker, phrase, unrelated_word):
    unrelated_id = linker.link_phrase(unrelated_word).concept_id
    assert unrelated_id is not None
    assert linker.link_phrase(phrase).concept_id != unrelated_id


def test_published_diseases_have_unique_ids():
    concept_ids = [entry.concept.concept_id for entry in read_diseases()]
    assert len(set(concept_ids)) == len(concept_ids) > 4000


def test_brand_links_to_ingredient(linker):
    link = linker.link_phrase("started Lantus")
    assert (link.concept_name, link.concept_class, link.brand) == ("Insulin glargine", "insulins", "Lantus")
    assert link.ingredient_ids == (link.concept_id,) == (linker.link_phrase("glargine").cui,)
    assert link.normalized_text == "lantus"


def test_combination_lists_each_ingredient(linker):
    link = linker.link_phrase("Janumet")
    assert link.ingredient_names == ("Sitagliptin", "Metformin")
    assert link.ingredient_ids == tuple(linker.link_phrase(name).concept_id for name in link.ingredient_names)


def test_span_type_selects_sense(linker):
    assert linker.link_phrase("sugar", "ACTION").concept_name == "Dietary sugar"
    assert linker.link_phrase("sugar", "OUTCOME").concept_name == "Blood glucose"
    assert linker.link_phrase("metformin", "OUTCOME").concept_id is None
    assert linker.link_phrase("nausea", "ACTION").concept_id is None


@pytest.mark.parametrize(
    ("phrase", "expected_name"),
    [("metfromin", "Metformin"), ("took sertralene", "Sertraline"), ("panic dissorder", "Panic disorder")],
)
def test_corrects_spelling(linker, phrase, expected_name):
    link = linker.link_phrase(phrase)
    assert (link.concept_name, link.match_stage) == (expected_name, "fuzzy")
    assert 0.8 < link.match_score < 1


def test_embedding_links_paraphrase(linker):
    link = linker.link_phrase("urine urgency")
    assert (link.concept_name, link.match_stage) == ("Urinary urgency", "embedding")


@pytest.mark.parametrize(("phrase", "twin"), [*TWINS, *(pair[::-1] for pair in TWINS)])
def test_misspelling_never_links_to_twin(linker, phrase, twin):
    twin_id = linker.link_phrase(twin).concept_id
    assert linker.link_phrase(phrase).concept_id not in (None, twin_id)
    generator = random.Random(phrase)
    shared_length = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(phrase, twin, strict=False))))
    for _ in range(20):
        index = generator.randrange(len(phrase))
        misspelling = phrase[:index] + generator.choice("jqwx") + phrase[index:]
        if index != shared_length:
            assert linker.link_phrase(misspelling).concept_id != twin_id, misspelling


def test_accepts_arbitrary_text(linker):
    generator = random.Random(0)
    alphabet = [*string.printable, "é", "ß", "痛", "😀", "\0", "½", " pain ", " no ", " type "]
    for _ in range(300):
        link = linker.link_phrase("".join(generator.choices(alphabet, k=generator.randrange(30))))
        assert (link.concept_id is None) == (link.match_stage is None)


def test_paper_preset_uses_published_thresholds(linker):
    paper_linker = load_linker(preset="paper")
    fuzzy_link = paper_linker.link_phrase("hydrolyzing")
    assert linker.link_phrase("hydrolyzing").concept_id is None
    assert fuzzy_link.match_stage == "fuzzy"
    assert 0.7 <= fuzzy_link.match_score < 0.9
    embedding_link = paper_linker.link_phrase("cheerless gloomy sorrowful mindset outlook")
    assert embedding_link.match_stage == "embedding"
    assert 0.6 <= embedding_link.match_score < 0.9
    assert paper_linker.link_phrase("stopped it").concept_id is None
    assert paper_linker.link_phrase("metformin").match_stage == "exact"


def test_rejects_unknown_preset():
    with pytest.raises(UsageError, match="unknown preset 'loose'"):
        load_linker(preset="loose")


def test_reaches_accuracy_on_labelled_phrases(linker, shared_directory):
    records = [json.loads(line) for line in (shared_directory / "labels/concepts.jsonl").read_text().splitlines()]
    links = [linker.link_phrase(record["phrase"]) for record in records]
    correct_count = wrong_count = 0
    for record, link in zip(records, links, strict=True):
        is_correct = link.cui in record["accepted_cuis"] if record["accepted_cuis"] else link.concept_id is None
        correct_count += is_correct
        wrong_count += not is_correct and link.concept_id is not None
        assert is_correct or record["group"] != "twin"
    assert correct_count >= 0.85 * len(records)
    assert wrong_count <= 0.05 * len(records)
