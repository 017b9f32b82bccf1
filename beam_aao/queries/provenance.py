"""What a report or a published table states about the run that it came from."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

METRIC_LABELS = {
    "span_exact_f1": "Agents, actions and outcomes (exact span F1)",
    "link_f1": "Causal links (F1)",
    "link_precision": "Causal links (precision)",
    "link_direction_accuracy": "Direction of a link (accuracy)",
    "antecedent_f1": "What a pronoun refers to (F1)",
    "assertion_macro_f1": "Affirmed, negated or hypothetical (macro-F1)",
    "change_reason_accuracy": "Reason for a change (accuracy)",
    "segment_mean_macro_f1": "Stage, emotion, stance and tone (mean macro-F1)",
    "narrative_f1": "Story or not (F1)",
}


def describe_accuracy(manifest: Mapping[str, Any]) -> dict[str, float]:
    """Return the measured metrics of the run's model by label; empty if it was never evaluated."""
    metrics = manifest["model"].get("metrics") or {}
    return {label: metrics[name] for name, label in METRIC_LABELS.items() if metrics.get(name) is not None}


def describe_versions(manifest: Mapping[str, Any]) -> dict[str, str]:
    return {
        "beam-aao version of the queries": version("beam-aao"),
        "Schema version": str(manifest["schema_version"]),
        "Model hash": manifest["model"]["model_hash"],
        "Vocabulary hash": manifest["vocabulary"]["vocabulary_hash"],
    }
