"""The context of each number, as the features of a linear classifier."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter

from udfs.measurements.cues import LINKING_WORDS, get_cue
from udfs.measurements.numbers import Number

TOKEN = re.compile(r"[a-z][a-z0-9]*|[\n%#&+/:<=>?(),.!~-]")
SENTENCE_ENDS = frozenset(".!?\n")
# What joins the numbers of a range, a change or a list, which share their type and unit.
CHAIN_SEPARATOR = re.compile(
    r"(?:['’]?s|ish)?[ ,]{0,3}(?:(?:and |then |went |now ){0,2}(?:(?:back |down |up ){0,2}to|and|or|then|now|from)"
    r"|(?:down|up) from|[-–—/>→=&~]{1,4}|,)(?: about| around| a| the)? {0,2}"
)
MAGNITUDES = (0.01, 1, 2, 3, 4, 5, 7, 10, 15, 20, 35, 50, 70, 100, 130, 200, 300, 450, 700, 1900, 2040)
COARSE_MAGNITUDES = (3, 16, 40, 100, 450)
MAX_NAMING_DISTANCE = 7
DISTANCES = (2, 4, 8, 16, 40)


class NumberContext:
    """The tokens around the numbers of one lower-case text. A number and its unit are one token."""

    def __init__(self, text: str, numbers: list[Number]) -> None:
        self.text, self.numbers = text, numbers
        self.tokens, self.token_indices, offset = ["\n"] * 3, [], 0
        for number in numbers:
            self.tokens += TOKEN.findall(text, offset, number.start)
            self.token_indices.append(len(self.tokens))
            self.tokens.append(f"0{number.unit or ''}")
            offset = number.unit_end
        self.tokens += [*TOKEN.findall(text, offset), "\n", "\n", "\n"]
        word_cues = {word: cue for word in set(self.tokens) if (cue := get_cue(word))}
        self.cue_indices = [index for index, word in enumerate(self.tokens) if word in word_cues]
        self.cues = [word_cues[self.tokens[index]] for index in self.cue_indices]
        self.topics = sorted({*self.cues, *(number.unit for number in numbers if number.unit)})
        self.main_topic = Counter(self.cues).most_common(1)[0][0] if self.cues else None
        self.units_by_value = {number.value: number.unit for number in numbers if number.unit}
        self.chain_starts, self.chain_ends = list(range(len(numbers))), list(range(len(numbers)))
        for index in range(1, len(numbers)):
            if CHAIN_SEPARATOR.fullmatch(text, numbers[index - 1].unit_end, numbers[index].start):
                self.chain_starts[index] = self.chain_starts[index - 1]
        for index in reversed(range(1, len(numbers))):
            if self.chain_starts[index] != index:
                self.chain_ends[index - 1] = self.chain_ends[index]

    def get_chain_unit(self, index: int) -> str | None:
        """Return the unit of number `index`, or else that of the last or the first number of its chain."""
        numbers = self.numbers
        return numbers[index].unit or numbers[self.chain_ends[index]].unit or numbers[self.chain_starts[index]].unit

    def list_nearby_tokens(self, index: int, max_distance: int) -> list[str]:
        position = self.token_indices[index]
        return self.tokens[max(position - max_distance, 0) : position + max_distance + 1]

    def list_preceding_tokens(self, index: int, token_count: int) -> list[str]:
        """Return the tokens before the chain of number `index`."""
        position = self.token_indices[self.chain_starts[index]]
        return self.tokens[max(position - token_count, 0) : position]

    def find_naming_cue(self, index: int) -> str | None:
        """Return the category of the word that names number `index`: "sugar was at 60", "20 of Lantus"."""
        for word in reversed(self.list_preceding_tokens(index, MAX_NAMING_DISTANCE)):
            if word not in LINKING_WORDS:
                if (cue := get_cue(word)) and cue != "dose":
                    return cue
                break
        position = self.token_indices[self.chain_ends[index]] + 1
        cue = get_cue(self.tokens[position + (self.tokens[position] == "of")])
        return cue and f"following {cue}"

    def describe_cue(self, cue_index: int, position: int) -> tuple[str, str]:
        """Return the category of a cue, and its distance from the token at `position`."""
        if not 0 <= cue_index < len(self.cues):
            return "", ""
        first, last = sorted((self.cue_indices[cue_index], position))
        is_same_sentence = last - first < DISTANCES[-1] and SENTENCE_ENDS.isdisjoint(self.tokens[first:last])
        return self.cues[cue_index], f"{bisect_right(DISTANCES, last - first)}{'s' if is_same_sentence else ''}"

    def extract_features(self, index: int) -> list[str]:
        number, tokens, position = self.numbers[index], self.tokens, self.token_indices[index]
        last_number = self.numbers[self.chain_ends[index]]
        first, last = self.token_indices[self.chain_starts[index]], self.token_indices[self.chain_ends[index]]
        unit, chain_unit = number.unit or "", self.get_chain_unit(index) or ""
        form = "pair" if number.diastolic_value else "int" if number.value.is_integer() else "decimal"
        shape = f"{chain_unit}{form}{bisect_right(COARSE_MAGNITUDES, number.value)}"
        magnitude = f"{form}{bisect_right(MAGNITUDES, number.value)}"
        cue_index = bisect_left(self.cue_indices, position)
        left_cue, left_distance = self.describe_cue(cue_index - 1, position)
        right_cue, right_distance = self.describe_cue(cue_index, position)
        earlier_cue = self.cues[cue_index - 2] if cue_index > 1 else ""
        naming_cue = self.find_naming_cue(index)
        features = [
            "bias",
            f"unit={unit}",
            f"chain_unit={chain_unit}",
            f"shape={shape}",
            f"magnitude={chain_unit} {magnitude}",
            f"value={number.value:g}",
            f"round={number.value % 5 == 0} {bool(chain_unit)}",
            f"repeated={self.units_by_value.get(number.value)} {bool(unit)} {form}",
            f"chain={first < position} {position < last} {last_number.is_excluded}",
            f"chain_excluded={last_number.is_excluded} {tokens[position + 1]} {bool(unit)}",
            f"before={tokens[position - 1]}",
            f"after={tokens[position + 1]}",
            f"after_unit={unit} {tokens[position + 1]}",
            f"attached={self.text[number.end : number.end + 1].isalpha() and not unit and tokens[position + 1]}",
            f"left1={tokens[first - 1]}",
            f"left2={tokens[first - 2]}",
            f"left21={tokens[first - 2]} {tokens[first - 1]}",
            f"right1={tokens[last + 1]}",
            f"right2={tokens[last + 2]}",
            f"right12={tokens[last + 1]} {tokens[last + 2]}",
            f"naming_cue={naming_cue}",
            f"naming_cue_unit={naming_cue} {chain_unit}",
            f"naming_cue_form={naming_cue} {bool(chain_unit)} {form}",
            f"left_cue={left_cue} {left_distance}",
            f"left_cue_shape={left_cue} {shape}",
            f"left_cue_near={left_cue} {left_distance.endswith('s')} {shape}",
            f"left_cue_magnitude={left_cue} {magnitude}",
            f"earlier_cue={earlier_cue} {shape}",
            f"right_cue={right_cue} {right_distance}",
            f"right_cue_shape={right_cue} {shape}",
            f"main_topic={self.main_topic} {shape}",
        ]
        for name, other in (("first", self.chain_starts[index]), ("last", self.chain_ends[index])):
            if other != index:
                bucket = bisect_right(COARSE_MAGNITUDES, self.numbers[other].value)
                features.append(f"chain_{name}={bucket} {self.numbers[other].value.is_integer()} {shape}")
        features += [f"topic={topic} {shape}" for topic in self.topics if not unit]
        features += dict.fromkeys(f"left={word}" for word in self.list_preceding_tokens(index, 6))
        features += dict.fromkeys(f"right={word}" for word in tokens[last + 1 : last + 5])
        return features
