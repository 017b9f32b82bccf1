"""Concept links for the spans of a post: from their own words, their antecedents or the community."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace

from udfs.annotations import Annotation, Span
from udfs.concept_links import ConceptLink
from udfs.concepts import cues
from udfs.concepts.cascade import ConceptCascade
from udfs.concepts.terms import CHEMICAL_TYPES, Match, Origin
from udfs.posts import Post

AGENT_LINK = ConceptLink()
CONTEXT_LENGTH = 2000  # characters on each side of a span that disambiguate it
MIN_ANTECEDENT_SCORE = 0.7  # a less probable antecedent passes on no concept


def normalize_text(text: str) -> str:
    return " ".join(text.lower().split())


def create_link(text: str, match: Match | None, concept_source: str = "span") -> ConceptLink:
    if match is None:
        return ConceptLink(normalize_text(text))
    concept = match.concept
    is_chemical = concept.concept_type in CHEMICAL_TYPES
    ingredients = concept.ingredients or (((concept.concept_id, concept.name),) if is_chemical else ())
    return ConceptLink(
        normalized_text=match.text,
        concept_id=concept.concept_id,
        cui=concept.cui,
        concept_name=concept.name,
        concept_type=concept.concept_type,
        concept_class=concept.concept_class,
        brand=match.term.brand,
        ingredient_ids=tuple(concept_id for concept_id, _ in ingredients),
        ingredient_names=tuple(name for _, name in ingredients),
        concept_source=concept_source,
        match_stage=match.stage,
        match_score=round(match.score, 4),
    )


def is_plausible_antecedent(text: str, span: Span, antecedent: Span, match: Match) -> bool:
    """Return False where the model is unsure, or the words of `span` contradict it: "the medicine" is never a diet."""
    if span.scores.get("antecedent", 1.0) < MIN_ANTECEDENT_SCORE:
        return False
    if span.span_type == "OUTCOME":
        is_near = abs(span.segment_index - antecedent.segment_index) <= cues.MAX_VAGUE_SENTENCE_DISTANCE
        return is_near or not cues.VAGUE_OUTCOME_PATTERN.fullmatch(text)
    if cues.VACCINE_PATTERN.search(text):
        return match.concept.concept_class == "vaccines"
    return all(match.concept.concept_type in types for pattern, types in cues.ANTECEDENT_TYPES if pattern.search(text))


class ConceptLinker:
    """Thread-safe. A post's links do not depend on the other posts of a call."""

    def __init__(self, cascade: ConceptCascade) -> None:
        self._cascade = cascade
        self._lock = threading.Lock()
        self._contextual_terms: dict[tuple[str, str], list[tuple[re.Pattern[str], str]]] = {}
        for span_type, phrases, pattern, term in cues.CONTEXTUAL_PHRASES:
            for phrase in phrases.split(", "):
                key = span_type, cascade.get_content_key(phrase)
                self._contextual_terms.setdefault(key, []).append((re.compile(pattern), term))

    def link_phrase(self, phrase: str, span_type: str | None = None) -> ConceptLink:
        """Link a phrase without context. `span_type` is ACTION, OUTCOME, or None for either."""
        with self._lock:
            return create_link(phrase, self._cascade.match_phrase(phrase, span_type))

    def link_annotations(self, posts: Sequence[Post], annotations: Sequence[Annotation]) -> list[list[ConceptLink]]:
        """Return one link per span of each annotation."""
        with self._lock:
            return [self._link_spans(post, item.spans) for post, item in zip(posts, annotations, strict=True)]

    def _link_spans(self, post: Post, spans: Sequence[Span]) -> list[ConceptLink]:
        matches = [None if span.span_type == "AGENT" else self._match_span(post, span) for span in spans]
        links = []
        for span, match in zip(spans, matches, strict=True):
            text = post.text[span.start : span.end]
            if span.span_type == "AGENT":
                links.append(AGENT_LINK)
            elif span.antecedent_indices is None or (match and not match.term.is_standalone):
                links.append(create_link(text, match))
            elif antecedents := [
                other
                for index in span.antecedent_indices
                if (other := matches[index]) and is_plausible_antecedent(text, span, spans[index], other)
            ]:
                links.append(self._link_antecedents(text, antecedents))
            elif span.antecedent_indices:
                links.append(create_link(text, match))
            else:
                links.append(create_link(text, self._match_community(post, span), "community"))
        return links

    def _match_span(self, post: Post, span: Span) -> Match | None:
        text = post.text[span.start : span.end].lower()
        match = self._cascade.match_phrase(text, span.span_type, span.antecedent_indices is None)
        if match and match.term.origin == Origin.USER:
            return match
        for pattern, term in self._contextual_terms.get((span.span_type, self._cascade.get_content_key(text)), ()):
            context = post.text[max(0, span.start - CONTEXT_LENGTH) : span.end + CONTEXT_LENGTH]
            if pattern.search(f"{post.community or ''} {context}".lower()):
                return self._match_implied_term(text, term, span.span_type) or match
        if span.labels.get("action_type") == "test":
            if match and match.concept.concept_type in (*CHEMICAL_TYPES, "food"):
                # The span is about measuring the substance ("checked my iron"), not about taking it.
                match = self._cascade.match_phrase(f"{match.text} test", span.span_type, False)
                return match if match and match.concept.concept_type == "test" else None
        elif match is None and span.span_type == "ACTION" and span.antecedent_indices is None:
            for pattern, term in cues.BROAD_ACTIONS:
                if pattern.search(text):
                    return self._match_implied_term(text, term, span.span_type)
        return match

    def _match_implied_term(self, text: str, term: str, span_type: str) -> Match | None:
        """Return the match of `term` for a span that implies it. It is standalone, so an antecedent overrides it."""
        if self._cascade.is_blocked(text, span_type) or not (match := self._cascade.match_phrase(term, span_type)):
            return None
        return match._replace(term=match.term._replace(is_standalone=True), text=normalize_text(text))

    def _link_antecedents(self, text: str, antecedents: Sequence[Match]) -> ConceptLink:
        """Take the first antecedent's concept, and the ingredients of all antecedents ("stopped both")."""
        match = antecedents[0]
        if (quantity := match.concept.concept_class) in cues.QUANTITY_CLASSES and cues.READING_PATTERN.search(text):
            # "Down to 95" after "high blood sugar" is a glucose reading, not a case of hyperglycemia.
            reading = self._cascade.match_phrase(f"{quantity} {text.lower()}", "OUTCOME", False)
            is_same_quantity = reading and reading.concept.concept_class == quantity
            match = (reading if is_same_quantity else self._cascade.match_phrase(quantity, "OUTCOME", False)) or match
        link = create_link(text, match, "antecedent")
        if len(antecedents) == 1 or not link.ingredient_ids:
            return link
        ingredients: dict[str, str] = {}
        for other in (create_link(text, antecedent) for antecedent in antecedents):
            ingredients.update(zip(other.ingredient_ids, other.ingredient_names, strict=True))
        return replace(link, ingredient_ids=tuple(ingredients), ingredient_names=tuple(ingredients.values()))

    def _match_community(self, post: Post, span: Span) -> Match | None:
        """Return the drug or disease that the community is named after, if the unresolved span refers to it."""
        if not post.community or not cues.COMMUNITY_PATTERNS[span.span_type].search(post.text[span.start : span.end]):
            return None
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cues.COMMUNITY_AFFIX_PATTERN.sub("", post.community))
        match = self._cascade.match_phrase(name, span.span_type, False)
        is_expected_type = match and match.concept.concept_type == cues.COMMUNITY_CONCEPT_TYPES[span.span_type]
        return match if match and is_expected_type and match.stage == "exact" else None
