"""Numbers written as words."""

ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred")
NUMBER_WORDS = {word: value for value, word in enumerate((*ONES, *TEENS), 1)} | {
    word: 10 * value for value, word in enumerate(TENS, 2)
}
# A pattern for the numbers from one to a hundred, to embed in a case-insensitive expression.
NUMBER_WORD = rf"(?:(?:{'|'.join(TENS[:-1])})[ -](?:{'|'.join(ONES)})|{'|'.join(NUMBER_WORDS)})"


def parse_number_word(phrase: str) -> int:
    """Return the value of a lower-case match of NUMBER_WORD."""
    return sum(NUMBER_WORDS[word] for word in phrase.replace("-", " ").split())
