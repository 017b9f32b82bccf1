import csv
import gzip
from collections import Counter, defaultdict

import pytest

from beam_aao.vocabulary.building import read_normalizer
from beam_aao.vocabulary.lexicon import DATA_DIRECTORY, expand_pattern, read_lexicon
from udfs.concepts import cues
from udfs.concepts.normalization import build_key
from udfs.concepts.terms import SPAN_TYPE_BY_CONCEPT_TYPE


@pytest.fixture(scope="module")
def entries():
    return list(read_lexicon())


def test_expands_alternatives_and_macros():
    assert list(expand_pattern("$size {|red }spot", {"size": "big|small"})) == [
        *("big spot", "big red spot", "small spot", "small red spot")
    ]


def test_concept_ids_are_unique(entries):
    counts = Counter(entry.concept.concept_id for entry in entries)
    assert [concept_id for concept_id, count in counts.items() if count > 1] == []


def test_no_term_is_empty_or_ambiguous(entries):
    normalizer, names = read_normalizer(DATA_DIRECTORY), defaultdict(set)
    for entry in entries:
        for text in (entry.concept.name, *(term.text for term in entry.terms)):
            key = build_key(normalizer.stem_text(text)), SPAN_TYPE_BY_CONCEPT_TYPE[entry.concept.concept_type]
            names[key].add(entry.concept.name)
    assert {key: value for key, value in names.items() if len(value) > 1 or not key[0]} == {}


def test_every_name_links_to_its_concept(entries, linker):
    names = {entry.concept.name: SPAN_TYPE_BY_CONCEPT_TYPE[entry.concept.concept_type] for entry in entries}
    assert [name for name, span_type in names.items() if linker.link_phrase(name, span_type).concept_name != name] == []


def test_cues_name_concepts(linker):
    assert [term for kind, _, _, term in cues.CONTEXTUAL_PHRASES if not linker.link_phrase(term, kind).concept_id] == []
    for quantity in cues.QUANTITY_CLASSES:
        assert linker.link_phrase(quantity, "OUTCOME").concept_class == quantity


def test_every_cui_is_in_reference_table(entries, shared_directory):
    with gzip.open(shared_directory / "vocabulary/terms.tsv.gz", "rt", encoding="utf-8") as lines:
        known_cuis = {row[0] for row in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)}
    assert {entry.concept.cui for entry in entries} - known_cuis == {None}
