"""A static phrase embedder: the normalised sum of one vector per stem."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class PhraseEmbedder:
    """`stem_rows` maps a stem to its row of `vectors`. Other stems hash into the remaining rows, which are random."""

    stem_rows: dict[str, int]
    vectors: np.ndarray

    def get_row(self, stem: str) -> int:
        if (row := self.stem_rows.get(stem)) is not None:
            return row
        return len(self.stem_rows) + zlib.crc32(stem.encode()) % (len(self.vectors) - len(self.stem_rows))

    def embed_phrases(self, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        """Return one float32 unit vector per phrase. Each phrase is a non-empty sequence of stems."""
        sums = np.array([self.vectors.take(list(map(self.get_row, stems)), 0).sum(0, np.float32) for stems in phrases])
        return sums / np.sqrt(np.square(sums).sum(1, keepdims=True) + 1e-6)
