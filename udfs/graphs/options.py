"""Options of graph construction."""

from dataclasses import dataclass

from schemas.labels import PRESETS
from udfs.errors import UsageError


@dataclass(frozen=True, slots=True)
class GraphOptions:
    """`preset="paper"` replaces the model's causal links by the published rules, which include proximity links.

    `proximity_links` links each outcome that has no link to the nearest action.
    """

    preset: str = "default"
    proximity_links: bool = False

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise UsageError(f"unknown preset {self.preset!r}; expected one of {', '.join(PRESETS)}")
