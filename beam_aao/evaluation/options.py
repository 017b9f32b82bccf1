"""The options of the studies that train models."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StudyOptions:
    """The flags of `evaluate`, by name. A training setting that is None has the default of `train`."""

    labels: str
    test_labels: str | None = None
    test_share: float = 0.1
    folds: int = 5
    max_posts: int | None = None
    systems: tuple[str, ...] = ()
    preset: str = "default"
    encoder: str | None = None
    sentence_encoder: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    device: str = "auto"
    seed: int = 0
    resamples: int = 1000
    output: str | None = None
    only: tuple[str, ...] = ()
