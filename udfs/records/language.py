"""Detection of posts that are not in English.

Statistical detectors are unreliable on short texts full of drug names. So a text in Latin script needs three kinds of
evidence: almost no common English word, some foreign words (or much length), and the verdict of the detector, CLD3.
"""

import re
import threading
from functools import cache
from typing import Any

SAMPLE_LENGTH = 1000
MAX_ENGLISH_WORD_SHARE = 0.08
MIN_NON_LATIN_SHARE = 0.5
# Any row suffices: the least number of distinct foreign words, number of distinct words, and detector probability.
EVIDENCE_THRESHOLDS = ((3, 4, 0.0), (2, 3, 0.7), (1, 5, 0.99), (0, 12, 0.99))
# Words that are also common in another European language (a, in, is, me, was, will and others) are left out.
ENGLISH_WORD_LIST = """
    about after again all and any anyone are at be because been before being best better blood but by can could day days
    did didn does doesn don down first for from get getting going good got great had has have he help her here him his
    how if into it its just know like lol loss lost low make more much my need never new not now of off one only or
    other our out over people really right said same she should since some started still such sugar take taking than
    thank thanks that the their them then there these they think this those time to too took try up very week
    weeks weight well went were what when where which while who why with without work would year years yes you your
"""
ENGLISH_WORDS = frozenset(ENGLISH_WORD_LIST.split())
# Function words of widely used languages that are neither English words nor usual medical abbreviations.
FOREIGN_WORD_LIST = """
    aber aku al alguien ang anche auch auf avec bahut bana bei ben bir bu che com como con czy da dan dans dari das dass
    de dei del della dengan depuis der des desde det dos du ein eine einen een el ella elle em en er es est esta
    este estou estoy et eu fue gracias habe hai har hay heb het ho hoe hola hoon ich ik il ile ini ikke inte ist itu ja
    jag je jeg jest kein keine ko la las le les los lo mais mein meine mere mga mi mich mijn mir mit moi mucho muito
    mujhe muy na nach nahi ne nehme ng nicht nie niet nos och og olen oli om ook os para pas pero por porque pour que
    qui sa saya se sehr seit si sie sono sont su sudah suis sur tengo tenho tidak tomo tres um uma un una und une
    untuk van ve voor von vous yang yo zu
"""
FOREIGN_WORDS = frozenset(FOREIGN_WORD_LIST.split())
NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|(?<!\w)[ru]/\S+|[#@]\S+")
WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}+(?!\w)")
NON_LATIN_LETTER = re.compile(r"[\u0370-\u1cff\u3040-\ud7ff]")

detector_lock = threading.Lock()


@cache
def load_detector() -> Any:
    import gcld3

    return gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=SAMPLE_LENGTH)


def get_sample(text: str) -> str:
    """Return `text`, or parts of its start, middle and end, so that a bilingual post shows its English part."""
    if len(text) <= SAMPLE_LENGTH:
        return text
    length = SAMPLE_LENGTH // 3
    return " ".join(text[start : start + length] for start in (0, (len(text) - length) // 2, len(text) - length))


def is_non_english(text: str) -> bool:
    words = WORD.findall(NOT_PROSE.sub(" ", get_sample(text)))
    english_count = sum(word.lower() in ENGLISH_WORDS for word in words)
    prose = " ".join(words)
    if not prose.isascii():
        non_latin_count = len(NON_LATIN_LETTER.findall(prose))
        if non_latin_count >= 3 and non_latin_count > MIN_NON_LATIN_SHARE * len(prose) and english_count < 3:
            return True
    if english_count > MAX_ENGLISH_WORD_SHARE * len(words):
        return False
    # A capitalised word with diacritics is often a name, as in Sjögren.
    foreign_words = {
        word.lower() for word in words if word.lower() in FOREIGN_WORDS or not (word.isascii() or word.istitle())
    }
    probabilities = [
        probability
        for foreign_count, word_count, probability in EVIDENCE_THRESHOLDS
        if len(foreign_words) >= foreign_count and len(set(words)) >= word_count
    ]
    if not probabilities:
        return False
    with detector_lock:
        result = load_detector().FindLanguage(text=prose)
    return result.language != "en" and result.probability >= min(probabilities)
