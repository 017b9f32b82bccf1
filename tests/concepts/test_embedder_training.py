import string

import pytest

from beam_aao.vocabulary.building import read_normalizer
from beam_aao.vocabulary.collection import TermCollection
from beam_aao.vocabulary.entries import Entry, SourceTerm
from beam_aao.vocabulary.lexicon import DATA_DIRECTORY
from beam_aao.vocabulary.vectors import read_embedder, write_embedder
from udfs.concepts.terms import Concept, Origin

SYNONYMS = [("nausea", "queasy", "bilious"), ("fatigue", "weary", "spent"), ("rash", "blotch", "eruption")]


def test_training_moves_synonyms_together(tmp_path):
    transformers = pytest.importorskip("transformers")
    from beam_aao.vocabulary.embedder_training import train_embedder

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase)]
    transformers.BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(tmp_path)
    config = transformers.BertConfig(
        vocab_size=len(tokens), hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=16
    )
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(tmp_path)
    normalizer = read_normalizer(DATA_DIRECTORY)
    collection = TermCollection(normalizer, {})
    entries = [Entry(Concept(group[0], group[0], "symptom"), list(map(SourceTerm, group))) for group in SYNONYMS]
    collection.add_source(entries, Origin.LEXICON)

    write_embedder(train_embedder(collection, [], tmp_path, step_count=200), tmp_path / "embedder")
    phrases = [normalizer.stem_text(word) for group in SYNONYMS for word in group]
    vectors = read_embedder(tmp_path / "embedder").embed_phrases(phrases)
    nearest_groups = (-vectors @ vectors.T).argsort()[:, :3] // 3
    assert nearest_groups.tolist() == [[index // 3] * 3 for index in range(9)]
