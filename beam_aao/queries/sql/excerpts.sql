-- The spans and sentences of each row of selected_evidence, with those that name what a pronoun refers to.
CREATE OR REPLACE TEMP TABLE excerpts AS
WITH cited_nodes AS (
    SELECT rowid AS evidence_id, unnest(node_ids) AS node_id FROM selected_evidence
), named_nodes AS (
    SELECT evidence_id, unnest(list_append(antecedent_ids, node_id)) AS node_id
    FROM cited_nodes JOIN nodes USING (node_id)
), spans AS (
    SELECT DISTINCT evidence_id, post_id, segment_index, start_char, end_char, node_type, text
    FROM named_nodes JOIN nodes USING (node_id)
    WHERE start_char IS NOT NULL
), cited_segments AS (
    SELECT evidence_id, post_id, segment_index FROM spans
    UNION
    SELECT rowid, post_id, segment_index FROM selected_evidence
), sentence_lists AS (
    SELECT evidence_id,
        list({start_char: start_char, text: text[start_char + 1:end_char]} ORDER BY start_char) AS sentences
    FROM cited_segments JOIN segments USING (post_id, segment_index) JOIN posts USING (post_id)
    GROUP BY evidence_id
), span_lists AS (
    SELECT evidence_id,
        list({start_char: start_char, end_char: end_char, node_type: node_type, text: text} ORDER BY start_char) AS spans
    FROM spans
    GROUP BY evidence_id
)
SELECT evidence_id, sentences, coalesce(spans, []) AS spans
FROM sentence_lists LEFT JOIN span_lists USING (evidence_id);
