"""The segments, nodes, edges and triplets of one post."""

from collections.abc import Sequence

from udfs.annotations import Annotation, Link
from udfs.concept_links import ConceptLink
from udfs.effects import derive_effect
from udfs.graphs.indications import IndicationIndex
from udfs.graphs.options import GraphOptions
from udfs.graphs.quotes import flag_quoted
from udfs.graphs.rows import NO_CONCEPT, BatchRows, EdgeRow, NodeRow, SegmentRow, TripletRow, format_node_id
from udfs.graphs.value_nodes import ValueNodeBuilder
from udfs.label_format import get_link_type
from udfs.posts import Post

AGENT_EDGE_TYPES = {"ACTION": "PERFORMS", "OUTCOME": "EXPERIENCES"}
DIRECTIONS = {"RESULTS_IN": "action_to_outcome", "TRIGGERS": "outcome_to_action"}
# Assumed by `derive_effect` where a model was trained without these attributes.
DEFAULT_LABELS = {"assertion": "affirmed", "action_type": "use", "valence": "neutral"}


class PostGraphBuilder:
    """Appends the rows of one post to `rows`. Span `index` becomes the node at row `first_node_row + index`."""

    def __init__(
        self, rows: BatchRows, post_row: int, post: Post, annotation: Annotation, concepts: Sequence[ConceptLink]
    ) -> None:
        self.rows, self.post_row, self.post, self.annotation, self.concepts = rows, post_row, post, annotation, concepts
        self.spans = annotation.spans
        self.first_node_row, self.first_segment_row = len(rows.nodes), len(rows.segments)
        self.node_ids = [format_node_id(post, index) for index in range(len(self.spans))]
        self.quoted_flags = flag_quoted(post, self.spans)
        self.indications = IndicationIndex(post.text, annotation, concepts, self.quoted_flags)
        self.agent_rows: dict[int, int] = {}
        self.onset_days: dict[int, float] = {}

    def add_rows(self, options: GraphOptions) -> None:
        if not self.annotation.segments:
            return
        self.add_segments()
        self.add_span_nodes()
        self.add_agent_edges()
        values = ValueNodeBuilder(self.rows, self.post_row, self.post, self.annotation, self.quoted_flags)
        values.add_measurements(options)
        self.onset_days = values.add_temporal_nodes()
        self.add_links_and_triplets()

    def add_segments(self) -> None:
        directions: dict[int, str] = {}
        for link in self.annotation.links:
            index = self.spans[max(link.source_index, link.target_index)].segment_index
            direction = DIRECTIONS[get_link_type(self.annotation, link)]
            if directions.setdefault(index, direction) != direction:
                directions[index] = "bidirectional"
        quoted_flags = flag_quoted(self.post, self.annotation.segments)
        self.rows.segments += [
            SegmentRow(
                self.post_row,
                index,
                segment.start,
                segment.end,
                segment.labels,
                segment.scores,
                directions.get(index, "undetermined"),
                quoted_flags[index],
            )
            for index, segment in enumerate(self.annotation.segments)
        ]

    def add_span_nodes(self) -> None:
        # An agent has the subject of the first event that refers to it.
        agent_labels = {
            span.agent_index: {"subject": span.labels["subject"]}
            for span in reversed(self.spans)
            if span.agent_index is not None and "subject" in span.labels
        }
        self.rows.nodes += [
            NodeRow(
                self.post_row,
                self.node_ids[index],
                span.span_type,
                agent_labels.get(index, span.labels),
                self.quoted_flags[index],
                span.start,
                span.end,
                self.post.text[span.start : span.end],
                span.segment_index,
                self.first_segment_row + span.segment_index,
                span.score,
                None if span.antecedent_indices is None else [self.node_ids[i] for i in span.antecedent_indices],
                concept,
            )
            for index, (span, concept) in enumerate(zip(self.spans, self.concepts, strict=True))
        ]

    def add_agent_edges(self) -> None:
        """Join each event to its agent. The narrator's events with no spoken agent share one node without offsets."""
        nodes, narrator_row = self.rows.nodes, None
        for index, span in enumerate(self.spans):
            if span.span_type == "AGENT":
                continue
            if span.agent_index is not None:
                agent_row, agent_score = self.first_node_row + span.agent_index, self.spans[span.agent_index].score
            elif span.labels.get("subject", "narrator") == "narrator":
                if narrator_row is None:
                    narrator_row = len(nodes)
                    nodes.append(
                        NodeRow(self.post_row, format_node_id(self.post, "narrator"), "AGENT", {"subject": "narrator"})
                    )
                agent_row, agent_score = narrator_row, span.scores.get("subject", 1.0)
            else:
                continue
            self.agent_rows[index] = agent_row
            edge_type, score = AGENT_EDGE_TYPES[span.span_type], agent_score * span.score
            self.rows.edges.append(
                EdgeRow(self.post_row, nodes[agent_row].node_id, self.node_ids[index], edge_type, "model", score)
            )

    def add_links_and_triplets(self) -> None:
        """Add an edge and a triplet for each link, and a triplet for each event without one, in reading order."""
        links_by_index: dict[int, list[Link]] = {}
        for link in sorted(self.annotation.links, key=lambda link: (link.source_index, link.target_index)):
            links_by_index.setdefault(link.source_index, []).append(link)
            links_by_index.setdefault(link.target_index, [])
        for index, span in enumerate(self.spans):
            if index in links_by_index:
                for link in links_by_index[index]:
                    self.add_link(link)
            elif span.span_type != "AGENT":
                self.add_unlinked_event(index)

    def add_link(self, link: Link) -> None:
        link_type, ends = get_link_type(self.annotation, link), (link.source_index, link.target_index)
        self.rows.edges.append(
            EdgeRow(self.post_row, self.node_ids[ends[0]], self.node_ids[ends[1]], link_type, link.method, link.score)
        )
        action_index, outcome_index = ends if link_type == "RESULTS_IN" else ends[::-1]
        action, outcome = self.spans[action_index].labels, self.spans[outcome_index].labels
        effect = derive_effect(DEFAULT_LABELS | action, DEFAULT_LABELS | outcome, link_type)
        indication = self.indications.find_indication(action_index, outcome_index, effect) or NO_CONCEPT
        agent_row = self.agent_rows.get(action_index)
        if agent_row is None and action.get("subject") == outcome.get("subject"):
            agent_row = self.agent_rows.get(outcome_index)
        self.rows.triplets.append(
            TripletRow(
                self.post_row,
                self.first_segment_row + self.spans[max(ends)].segment_index,
                agent_row,
                self.first_node_row + action_index,
                self.first_node_row + outcome_index,
                DIRECTIONS[link_type],
                effect,
                indication.concept_id,
                indication.concept_name,
                self.onset_days.get(outcome_index) if link_type == "RESULTS_IN" else None,
                link.method,
                link.triplet_score,
                self.quoted_flags[action_index] or self.quoted_flags[outcome_index],
            )
        )

    def add_unlinked_event(self, index: int) -> None:
        span, node_row = self.spans[index], self.first_node_row + index
        is_action = span.span_type == "ACTION"
        indication = (self.indications.find_indication(index, None, None) if is_action else None) or NO_CONCEPT
        self.rows.triplets.append(
            TripletRow(
                self.post_row,
                self.first_segment_row + span.segment_index,
                self.agent_rows.get(index),
                action_row=node_row if is_action else None,
                outcome_row=None if is_action else node_row,
                direction=None,
                effect=None,
                indication_concept_id=indication.concept_id,
                indication_concept_name=indication.concept_name,
                onset_days=None,
                link_method=None,
                score=span.score,
                is_quoted=self.quoted_flags[index],
            )
        )
