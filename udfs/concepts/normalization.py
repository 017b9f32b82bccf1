"""Phrase normalisation. A key is a sorted set of stems, so "my stomach hurts" and "pain in the belly" share one."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import Stemmer

WORD_PATTERN = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_](?:[^\W_]|(?<=\d)\.(?=\d))*")
DELETED_CHARACTERS = dict.fromkeys([*map(ord, "'’‘`"), *range(0x300, 0x370)])  # apostrophes and combining accents


class Token(NamedTuple):
    word: str
    stem: str


def build_key(stems: Iterable[str]) -> str:
    return " ".join(sorted(set(stems)))


class Normalizer:
    """Applies `rules`, the content of an index's normalization.json. Not thread-safe."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        self._substitutions = [(re.compile(pattern), replacement) for pattern, replacement in rules["substitutions"]]
        self._substitution_triggers = frozenset(rules["substitution_triggers"].split())
        self._british_e_pattern = re.compile(rules["british_e_pattern"])
        self._stop_words = frozenset(rules["stop_words"].split())
        self._unstemmed_pattern = re.compile(rules["unstemmed_pattern"])
        self._unstemmed_words = frozenset(rules["unstemmed_words"].split())
        self._synonyms = {
            tuple(variant.split()): replacement.split()
            for replacement, variants in rules["synonyms"].items()
            for variant in variants.split(", ")
        }
        self._synonym_initials = {variant[0] for variant in self._synonyms}
        self._synonym_lengths = sorted({len(variant) for variant in self._synonyms}, reverse=True)
        self._stemmer = Stemmer.Stemmer("english", 0)
        self.stem_word = functools.lru_cache(1 << 18)(self._stem_word)

    def _stem_word(self, word: str) -> str:
        word = self._british_e_pattern.sub("e", word)
        is_unstemmed = word in self._unstemmed_words or self._unstemmed_pattern.search(word)
        return word if is_unstemmed else self._stemmer.stemWord(word)

    def split_words(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFKD", text).casefold()
        text = text.replace("'", "") if text.isascii() and "`" not in text else text.translate(DELETED_CHARACTERS)
        words = WORD_PATTERN.findall(text)
        if self._substitution_triggers.isdisjoint(words):
            return words
        for pattern, replacement in self._substitutions:
            text = pattern.sub(replacement, text)
        return WORD_PATTERN.findall(text)

    def create_tokens(self, words: Sequence[str]) -> list[Token]:
        """Replace synonyms, longest first, drop stop words, and stem the rest."""
        if self._synonym_initials.isdisjoint(words):
            return [Token(word, self.stem_word(word)) for word in words if word not in self._stop_words]
        tokens, index = [], 0
        while index < len(words):
            word, length = words[index], 1
            replacements = [word]
            if word in self._synonym_initials:
                for variant_length in self._synonym_lengths:
                    if (variant := tuple(words[index : index + variant_length])) in self._synonyms:
                        word, length, replacements = " ".join(variant), len(variant), self._synonyms[variant]
                        break
            for replacement in replacements:
                if replacement not in self._stop_words:
                    tokens.append(Token(word, self.stem_word(replacement)))
            index += length
        return tokens

    def stem_cues(self, words: Iterable[str]) -> frozenset[str]:
        return frozenset(stem for word in words for stem in self.stem_text(word))

    def stem_text(self, text: str) -> list[str]:
        return [token.stem for token in self.create_tokens(self.split_words(text))]
