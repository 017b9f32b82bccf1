"""Label values. The order within each tuple is the class order of the model's heads."""

SPAN_TYPES = ("AGENT", "ACTION", "OUTCOME")
TAGS = ("O", *(f"{prefix}-{span_type}" for span_type in SPAN_TYPES for prefix in "BI"))
NODE_TYPES = (*SPAN_TYPES, "QUANTIFIER", "TEMPORAL")
LINK_TYPES = ("RESULTS_IN", "TRIGGERS")
EDGE_TYPES = ("PERFORMS", "EXPERIENCES", *LINK_TYPES, "HAS_VALUE", "FREQUENCY")
LINK_METHODS = ("model", "marker", "proximity")

SEGMENT_LABELS = {
    "stage": ("abstract", "orientation", "complicating_action", "evaluation", "resolution", "coda", "none"),
    "emotion": ("fear", "hope", "frustration", "relief", "anger", "neutral"),
    "stance": ("compliant", "resistant", "questioning", "advocating", "neutral"),
    "tone": ("clinical", "anxious", "confident", "supportive", "skeptical"),
}
SPAN_LABELS = {
    "assertion": ("affirmed", "negated", "hypothetical"),
    "subject": ("narrator", "other", "clinician", "generic"),
    "action_type": ("start", "use", "stop", "skip", "increase", "decrease", "seek_care", "test"),
    "valence": ("adverse", "beneficial", "neutral"),
    "change_reason": (
        "side_effect",
        "no_effect",
        "cost",
        "supply",
        "clinician",
        "goal_reached",
        "forgot",
        "health_goal",
        "other",
        "unstated",
    ),
}
# The attributes that apply to each span type. change_reason applies only to CHANGE_ACTION_TYPES.
SPAN_ATTRIBUTES: dict[str, tuple[str, ...]] = {
    "AGENT": (),
    "ACTION": ("assertion", "subject", "action_type", "change_reason"),
    "OUTCOME": ("assertion", "subject", "valence"),
}
CHANGE_ACTION_TYPES = ("stop", "skip", "decrease")

CAUSAL_DIRECTIONS = ("action_to_outcome", "outcome_to_action", "bidirectional", "undetermined")
EFFECTS = (
    "hypothetical",
    "change_cause",
    "indication",
    "after_discontinuation",
    "finding",
    "adverse_event",
    "no_adverse_event",
    "benefit",
    "no_benefit",
    "other",
)
CONTENT_STATUSES = ("ok", "deleted", "removed", "empty", "bot", "non_english")
CONCEPT_SOURCES = ("span", "antecedent", "community")
MATCH_STAGES = ("exact", "fuzzy", "embedding")
PRESETS = ("default", "paper")
