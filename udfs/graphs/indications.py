"""The condition that an action was taken for."""

import re
from collections import defaultdict
from collections.abc import Sequence

from schemas.labels import CHANGE_ACTION_TYPES
from udfs.annotations import Annotation
from udfs.concept_links import ConceptLink

# A statement of efficacy, whose object or antecedent is the condition treated.
EFFICACY = re.compile(
    r"\b(?:help|work|effective|ineffective|relie[fv]|control|treat|manag|fix|cur(?:e|ing)|eas(?:e|ing)|touch"
    r"|difference|useless|success|(?:do|does|did|done|doing) (?:nothing|anything|much|a thing|the trick|wonders))",
    re.IGNORECASE,
)
# Each visit or test has a reason of its own, whereas two mentions of one drug share theirs.
EPISODIC_ACTION_TYPES = ("test", "seek_care")

type Conditions = dict[str, ConceptLink]  # keyed by concept_id, in order of preference
type TreatmentKey = tuple[str | int, str | None, bool]  # treatment, patient, is_quoted


class IndicationIndex:
    """The indications of the actions of one post."""

    def __init__(
        self, text: str, annotation: Annotation, concepts: Sequence[ConceptLink], quoted_flags: Sequence[bool]
    ) -> None:
        self.text, self.spans, self.concepts, self.quoted_flags = text, annotation.spans, concepts, quoted_flags
        self.by_action: dict[int, Conditions] = defaultdict(dict)
        self.by_treatment: dict[TreatmentKey, Conditions] = defaultdict(dict)
        self.side_effects: dict[TreatmentKey, Conditions] = defaultdict(dict)
        self.caused_outcomes: set[tuple[TreatmentKey, int]] = set()
        for link in annotation.links:
            if self.spans[link.source_index].span_type == "ACTION":
                self.add_result(link.source_index, link.target_index)
        for link in sorted(annotation.links, key=lambda link: -link.score):
            if self.spans[link.source_index].span_type == "OUTCOME":
                self.add_trigger(link.target_index, link.source_index)

    def get_named_index(self, index: int) -> int:
        """Return the index of the span's only antecedent, or else `index`."""
        antecedents = self.spans[index].antecedent_indices
        return antecedents[0] if antecedents and len(antecedents) == 1 else index

    def get_condition(self, outcome_index: int) -> ConceptLink:
        concept = self.concepts[outcome_index]
        return concept if concept.concept_id else self.concepts[self.get_named_index(outcome_index)]

    def get_treatment_key(self, action_index: int, outcome_index: int | None) -> TreatmentKey:
        """Return a key shared by the mentions of one treatment of one patient."""
        named_index, labels = self.get_named_index(action_index), self.spans[action_index].labels
        is_episodic = self.spans[named_index].labels.get("action_type") in EPISODIC_ACTION_TYPES
        patient = labels.get("subject")
        if patient == "clinician":
            patient = "narrator" if outcome_index is None else self.spans[outcome_index].labels.get("subject")
        concept_id = None if is_episodic else self.concepts[named_index].concept_id
        return concept_id or named_index, patient, self.quoted_flags[action_index]

    def is_treatment_given(self, action_index: int) -> bool:
        labels = self.spans[action_index].labels
        return labels.get("action_type") not in CHANGE_ACTION_TYPES and labels.get("assertion") != "negated"

    def add_trigger(self, action_index: int, outcome_index: int) -> None:
        condition, labels = self.get_condition(outcome_index), self.spans[outcome_index].labels
        is_absent = labels.get("assertion") == "negated" and labels.get("valence") != "beneficial"
        if not condition.concept_id or is_absent or self.quoted_flags[action_index] != self.quoted_flags[outcome_index]:
            return
        key = self.get_treatment_key(action_index, outcome_index)
        if self.is_treatment_given(action_index) and (key, outcome_index) not in self.caused_outcomes:
            self.by_action[action_index].setdefault(condition.concept_id, condition)
            self.by_treatment[key].setdefault(condition.concept_id, condition)
        else:
            self.side_effects[key][condition.concept_id] = condition

    def add_result(self, action_index: int, outcome_index: int) -> None:
        condition, outcome = self.get_condition(outcome_index), self.spans[outcome_index]
        is_side_effect = outcome.labels.get("valence") == "adverse" and outcome.antecedent_indices is None
        if condition.concept_id and is_side_effect and self.is_treatment_given(action_index):
            key = self.get_treatment_key(action_index, outcome_index)
            self.side_effects[key][condition.concept_id] = condition
            self.caused_outcomes.add((key, outcome_index))

    def find_indication(self, action_index: int, outcome_index: int | None, effect: str | None) -> ConceptLink | None:
        """Return the indication for one triplet, or None where the post states none.

        In order of preference: the triplet's own trigger; the antecedent of "didn't help"; a trigger of this action
        or of another mention of the treatment; the condition that the outcome says was relieved.
        """
        key = self.get_treatment_key(action_index, outcome_index)
        conditions = self.by_action.get(action_index) or self.by_treatment.get(key) or {}
        stated_condition = next(iter(conditions.values()), None)
        if outcome_index is None:
            return stated_condition
        condition, outcome = self.get_condition(outcome_index), self.spans[outcome_index]
        if effect == "indication":
            return condition
        if not condition.concept_id:
            return stated_condition
        if condition.concept_id in conditions:
            return condition
        is_side_effect = condition.concept_id in self.side_effects.get(key, ())
        if is_side_effect or effect == "finding" or not self.is_treatment_given(action_index):
            return stated_condition
        has_antecedent = bool(outcome.antecedent_indices)
        is_beneficial = outcome.labels.get("valence") == "beneficial"
        is_efficacy = bool(EFFICACY.search(self.text, outcome.start, outcome.end))
        if is_efficacy and has_antecedent:
            return condition
        return stated_condition or (condition if is_beneficial and (is_efficacy or has_antecedent) else None)
