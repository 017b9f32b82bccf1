"""The result of concept linking."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ConceptLink:
    """The concept columns of one node. A span with no link has `normalized_text` alone.

    `ingredient_ids` and `ingredient_names` list the ingredients of a drug: itself, or several for a combination.
    """

    normalized_text: str | None = None
    concept_id: str | None = None
    cui: str | None = None
    concept_name: str | None = None
    concept_type: str | None = None
    concept_class: str | None = None
    brand: str | None = None
    ingredient_ids: tuple[str, ...] = ()
    ingredient_names: tuple[str, ...] = ()
    concept_source: str | None = None
    match_stage: str | None = None
    match_score: float | None = None
