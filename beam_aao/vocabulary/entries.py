"""The record that every vocabulary source yields."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from udfs.concepts.terms import Concept


class SourceTerm(NamedTuple):
    text: str
    brand: str | None = None
    is_standalone: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """A concept with its terms. The concept's name is a term too, and need not be listed."""

    concept: Concept
    terms: Sequence[SourceTerm] = ()


def create_local_id(prefix: str, name: str) -> str:
    """Return the id of a concept that has no CUI."""
    return f"{prefix}:{re.sub(r'\W+', '_', name.lower()).strip('_')}"
