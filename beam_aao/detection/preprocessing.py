"""The paper's preprocessing: lower case, no URLs, lemmas, and no stop words other than pronouns."""

import re
from functools import lru_cache

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

URL = re.compile(r"(?:https?://|www\.)\S+")
WORD = re.compile(r"\w+")
PRONOUNS = frozenset(
    {
        *("i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves"),
        *("you", "your", "yours", "yourself", "yourselves"),
        *("he", "him", "his", "himself", "she", "her", "hers", "herself", "it", "its", "itself"),
        *("they", "them", "their", "theirs", "themselves"),
    }
)
CONTRACTION_SUFFIXES = frozenset(("s", "t", "d", "m", "ll", "re", "ve"))


def normalize_text(text: str) -> str:
    return " ".join(URL.sub(" ", text.lower()).split())


@lru_cache(maxsize=2**16)
def convert_word(word: str) -> str | None:
    """Return a pronoun unchanged, None for a stop word, and otherwise the lemma."""
    from simplemma import lemmatize

    if word in PRONOUNS:
        return word
    return None if word in ENGLISH_STOP_WORDS or word in CONTRACTION_SUFFIXES else lemmatize(word, "en").lower()


def extract_terms(text: str) -> list[str]:
    return [term for word in WORD.findall(normalize_text(text)) if (term := convert_word(word))]
