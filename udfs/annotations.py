"""The structure of one text, as the model predicts it or a label file states it.

Offsets are half-open and count code points. Scores are probabilities; labels from a file have score 1.
"""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Segment:
    """A sentence. `labels` and `scores` are keyed by the tasks of SEGMENT_LABELS."""

    start: int
    end: int
    labels: dict[str, str] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(slots=True)
class Span:
    """An agent, action or outcome. `labels` and `scores` hold the attributes of SPAN_LABELS that apply to it.

    `agent_index` and `antecedent_indices` index `Annotation.spans`. `antecedent_indices` is None for a specific
    span, and empty where nothing in the text names what is meant. `scores["antecedent"]` is the probability of the
    most probable antecedent.
    """

    span_type: str
    start: int
    end: int
    segment_index: int
    score: float = 1.0
    labels: dict[str, str] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    agent_index: int | None = None
    antecedent_indices: tuple[int, ...] | None = None


@dataclass(slots=True)
class Link:
    """A causal link between an action and an outcome, in either direction. The indices index `Annotation.spans`.

    `score` is the probability of the link, and `triplet_score` that of the link together with its effect.
    """

    source_index: int
    target_index: int
    score: float = 1.0
    triplet_score: float = 1.0
    method: str = "model"


@dataclass(slots=True)
class Annotation:
    """Segments and spans are sorted by offset, and neither overlap among themselves."""

    is_narrative: bool = False
    narrative_score: float = 0.0
    segments: list[Segment] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
