import random

import numpy as np
import pytest
from tokenizers import Tokenizer

from beam_aao.models.directory import DEFAULT_MODEL_DIRECTORY, TOKENIZER_FILE
from udfs.model.encoding import TextEncoder, WindowOptions
from udfs.sentences import split_sentences

FRAGMENTS = [
    "insulin",
    "Dr.",
    "2.5mg",
    ".",
    "...",
    "?!",
    " ",
    " ",
    "\r\n",
    "😀",
    "e\u0301",
    "\u200b",
    "1.",
    "[SEP]",
    "糖",
]


def create_text_encoder(**options):
    return TextEncoder(Tokenizer.from_file(str(DEFAULT_MODEL_DIRECTORY / TOKENIZER_FILE)), WindowOptions(**options))


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee raised it to 2.5 mg.| It helped!| Really?",
        "I was dizzy... and then fine...| Then it came back.",
        "Title|\r\n\r\n1. Walk daily.|\n2. Sleep. :)",
        'She said "stop."| I have MS.| It is mild.',
    ],
)
def test_sentence_boundaries(marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split_sentences(text)] == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("is_per_sentence", [False, True])
def test_windows_keep_every_token_once_and_sentences_cover_every_word(is_per_sentence):
    text_encoder, generator = create_text_encoder(size=24, overlap=4, is_per_sentence=is_per_sentence), random.Random(1)
    for _ in range(200):
        text = "a" + "".join(generator.choices(FRAGMENTS, k=generator.randrange(120)))
        encoded = text_encoder.encode(text)
        kept_ids = np.concatenate([window.input_ids[window.start : window.end] for window in encoded.windows])
        assert kept_ids.tolist() == text_encoder.tokenizer.encode(text, add_special_tokens=False).ids
        assert text_encoder.suffix_ids[0] not in kept_ids
        assert max(len(window.input_ids) for window in encoded.windows) <= 24
        words = [index for start, end in encoded.sentence_words for index in range(start, end)]
        assert words == list(range(len(encoded.word_offsets)))


def test_windows_end_at_sentence_boundaries():
    encoded = create_text_encoder(size=32, overlap=4).encode("I took the pill and felt sick. " * 20)
    assert {(window.end - window.start) % 8 for window in encoded.windows} == {0}
