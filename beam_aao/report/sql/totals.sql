-- The overview's headline counts.
CREATE OR REPLACE TEMP TABLE evidence AS
SELECT unnest([
        'posts', if(starts_with(author_key, 'author:'), 'authors', NULL), 'threads', if(is_narrative, 'stories', NULL)
    ]) AS measure,
    unnest([post_id, author_key, thread_id, post_id]) AS unit,
    post_id, 0 AS segment_index, NULL::VARCHAR[] AS node_ids, NULL::VARCHAR AS claim, NULL::DOUBLE AS score
FROM counted_posts
UNION ALL
SELECT 'links', action_node_id || ' ' || outcome_node_id,
    post_id, outcome_segment_index, [action_node_id, outcome_node_id], effect, score
FROM statements
WHERE effect <> 'hypothetical' AND score >= getvariable('min_score');

CREATE OR REPLACE TEMP TABLE result AS
SELECT measure, count(DISTINCT unit) AS count FROM evidence WHERE measure IS NOT NULL GROUP BY ALL ORDER BY measure;
