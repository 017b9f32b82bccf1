"""Training of the phrase embedder that ships in data/. Needs the `torch` extra.

Each stem starts from a sentence encoder's vector of its word, reduced by PCA. Contrastive training on the synonyms of
the default vocabulary then moves the terms of one concept together.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from beam_aao.vocabulary import building, published
from beam_aao.vocabulary.collection import TermCollection
from beam_aao.vocabulary.lexicon import DATA_DIRECTORY
from beam_aao.vocabulary.vectors import EMBEDDER_FILE, write_embedder
from udfs.concepts.embedding import PhraseEmbedder
from udfs.concepts.terms import CHEMICAL_TYPES

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSION = 96
ENGLISH_WORD_COUNT = 20_000
HASHED_ROW_COUNT = 1024
BATCH_SIZE = 512
TEMPERATURE = 0.08


def group_synonyms(collection: TermCollection) -> list[list[list[str]]]:
    """Return the stems of each term, grouped by concept. A group with curated terms is repeated, as its weight."""
    groups, weights = defaultdict(list), Counter[int]()
    for term in collection.terms.values():
        index = term.concept_index
        if index is not None and collection.concepts[index].concept_type not in CHEMICAL_TYPES:
            groups[index].append(term.key.split())
            weights[index] += term.is_curated
    return [group for index, group in groups.items() for _ in range(1 + min(weights[index], 8))]


@torch.inference_mode()
def encode_words(words: Sequence[str], encoder: str | Path) -> torch.Tensor:
    """Return unit vectors of `words`, reduced to at most DIMENSION principal components."""
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    batches = []
    for start in range(0, len(words), BATCH_SIZE):
        inputs = tokenizer(list(words[start : start + BATCH_SIZE]), padding=True, return_tensors="pt")
        mask = inputs["attention_mask"][..., None]
        batches.append((model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1))
    vectors = functional.normalize(torch.cat(batches))
    vectors -= vectors.mean(0)
    return functional.normalize(vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:DIMENSION].T)


def train_embedder(
    collection: TermCollection, words: Sequence[str], encoder: str | Path = ENCODER, step_count: int = 400
) -> PhraseEmbedder:
    """Return an embedder of the stems of `words` and of curated terms. The first word of a stem represents it."""
    torch.manual_seed(0)
    generator = random.Random(0)
    normalizer = building.read_normalizer(DATA_DIRECTORY)
    groups = group_synonyms(collection)
    term_stems = {stem for group in groups if len(group) > 2 for stems in group for stem in stems}
    stem_words: dict[str, str] = {}
    for word in (*words, *(word for word in collection.term_words if normalizer.stem_word(word) in term_stems)):
        stem_words.setdefault(normalizer.stem_word(word), word)
    stems = sorted(stem_words, key=lambda stem: len(stem_words[stem]))
    encoded = encode_words([stem_words[stem] for stem in stems], encoder)
    initial = torch.cat([encoded, functional.normalize(torch.randn(HASHED_ROW_COUNT, encoded.shape[1]))])
    embedder = PhraseEmbedder({stem: row for row, stem in enumerate(stems)}, initial.numpy())
    # The shared projection also moves the stems that occur in no term.
    offsets, projection = torch.zeros_like(initial, requires_grad=True), torch.eye(initial.shape[1], requires_grad=True)
    optimizer = torch.optim.Adam([{"params": [offsets], "lr": 0.004}, {"params": [projection], "lr": 0.002}])
    groups = [group for group in groups if len(group) > 1]
    for _ in range(step_count):
        batch = {id(group): group for group in generator.choices(groups, k=BATCH_SIZE)}.values()
        phrases = [phrase for group in batch for phrase in generator.sample(group, 2)]
        rows = torch.tensor([embedder.get_row(stem) for phrase in phrases for stem in phrase])
        starts = torch.tensor(np.cumsum([0, *map(len, phrases[:-1])]))
        vectors = functional.normalize(functional.embedding_bag(rows, initial + offsets, starts) @ projection)
        logits = vectors[::2] @ vectors[1::2].T / TEMPERATURE
        optimizer.zero_grad()
        functional.cross_entropy(logits, torch.arange(len(logits))).backward()
        assert offsets.grad is not None
        offsets.grad[len(stems) :] = 0
        optimizer.step()
    trained = ((initial + offsets) @ projection).detach().numpy()
    return PhraseEmbedder(embedder.stem_rows, np.round(trained * 127 / np.abs(trained).max()).astype(np.int8))


if __name__ == "__main__":
    frequencies = published.read_word_frequencies()
    english_words = sorted(filter(str.isalpha, frequencies), key=frequencies.__getitem__, reverse=True)
    trained_embedder = train_embedder(building.collect_terms(), english_words[:ENGLISH_WORD_COUNT])
    write_embedder(trained_embedder, DATA_DIRECTORY / EMBEDDER_FILE)
