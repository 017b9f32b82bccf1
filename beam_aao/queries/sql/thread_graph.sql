-- thread_graph: a thread's edges, merged where both ends have the same concept and state.
-- Without a thread filter, the ten threads with the most triplets.

CREATE OR REPLACE TEMP TABLE evidence AS
WITH threads AS (
    SELECT thread_id FROM statements
    WHERE is_selected('threads', thread_id)
    GROUP BY thread_id
    QUALIFY getvariable('threads') IS NOT NULL OR row_number() OVER (ORDER BY count(*) DESC, thread_id) <= 10
), merged_nodes AS (
    SELECT node_id, node_type, author_key, segment_index, score, subject,
        coalesce(concept_name, nullif(normalized_text, ''), lower(text)) AS name,
        -- The state keeps "nausea", "no nausea" and "the nausea went away" apart.
        concat_ws(' ', nullif(assertion, 'affirmed'), CASE WHEN subject = 'generic' THEN subject END, action_type, valence)
            AS state
    FROM counted_nodes
    WHERE thread_id IN (FROM threads)
)
SELECT edges.thread_id,
    CASE WHEN tail.node_type = 'AGENT' THEN head.subject ELSE tail.name END AS source,
    CASE WHEN tail.node_type = 'AGENT' THEN 'agent' ELSE tail.state END AS source_state,
    edge_type, head.name AS target, coalesce(nullif(head.state, ''), lower(head.node_type)) AS target_state,
    post_id, head.author_key, head.segment_index, [source_id, target_id] AS node_ids, edge_type AS claim,
    least(edges.score, tail.score, head.score) AS score
FROM edges JOIN merged_nodes AS tail ON tail.node_id = source_id JOIN merged_nodes AS head ON head.node_id = target_id
WHERE coalesce(least(edges.score, tail.score, head.score), 1) >= getvariable('min_score');

CREATE OR REPLACE TEMP TABLE result AS
SELECT thread_id, source, source_state, edge_type, target, target_state,
    count(DISTINCT author_key) AS author_count, count(*) AS edge_count
FROM evidence
GROUP BY thread_id, source, source_state, edge_type, target, target_state
HAVING author_count >= getvariable('min_authors')
ORDER BY edge_type NOT IN ('RESULTS_IN', 'TRIGGERS'), author_count DESC, edge_count DESC,
    thread_id, source, source_state, edge_type, target, target_state;
