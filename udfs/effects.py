"""The `effect` of a causal link."""

from collections.abc import Mapping

from schemas.labels import CHANGE_ACTION_TYPES

OUTCOME_EFFECTS = {
    ("adverse", "affirmed"): "adverse_event",
    ("adverse", "negated"): "no_adverse_event",
    ("beneficial", "affirmed"): "benefit",
    ("beneficial", "negated"): "no_benefit",
}


def derive_effect(action: Mapping[str, str], outcome: Mapping[str, str], link_type: str) -> str:
    """Return the effect of a link of `link_type` between spans with the labels `action` and `outcome`."""
    if "hypothetical" in (action["assertion"], outcome["assertion"]):
        return "hypothetical"
    is_affirmed = action["assertion"] == "affirmed"
    is_change = is_affirmed and action["action_type"] in CHANGE_ACTION_TYPES
    if link_type == "TRIGGERS":
        return "change_cause" if is_change else "indication"
    if is_change or (not is_affirmed and action["action_type"] in ("start", "use")):
        return "after_discontinuation"
    if action["action_type"] in ("test", "seek_care"):
        return "finding"
    return OUTCOME_EFFECTS.get((outcome["valence"], outcome["assertion"]), "other") if is_affirmed else "other"
