"""Detection of posts that are not in English."""


def is_non_english(text: str) -> bool:
    letters = [character for character in text[:200] if character.isalpha()]
    return sum(character > "\u036f" for character in letters) > max(3, len(letters) * 0.7)
