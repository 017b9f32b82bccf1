-- unlinked_phrases: specific actions and outcomes with no concept, which the other queries therefore leave out.

CREATE OR REPLACE TEMP TABLE evidence AS
SELECT node_type, coalesce(nullif(normalized_text, ''), lower(text)) AS phrase, post_id, author_key, segment_index,
    [node_id] AS node_ids, assertion AS claim, score
FROM counted_nodes
WHERE node_type IN ('ACTION', 'OUTCOME') AND concept_id IS NULL AND antecedent_ids IS NULL
    AND score >= getvariable('min_score');

CREATE OR REPLACE TEMP TABLE result AS
SELECT node_type, phrase, count(DISTINCT author_key) AS author_count, count(*) AS mention_count
FROM evidence
GROUP BY ALL
HAVING author_count >= getvariable('min_authors')
ORDER BY author_count DESC, mention_count DESC, node_type, phrase;
