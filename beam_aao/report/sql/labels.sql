-- Sentences by stage and by emotion, in the writer's own words.
CREATE OR REPLACE TEMP TABLE evidence AS
SELECT *, NULL::VARCHAR[] AS node_ids, label AS claim
FROM (
    SELECT unnest(['stage', 'emotion']) AS task, unnest([stage, emotion]) AS label,
        unnest([stage_score, emotion_score]) AS score, post_id, segment_index
    FROM segments SEMI JOIN counted_posts USING (post_id)
    WHERE is_quoted IS NOT TRUE
)
WHERE label NOT IN ('none', 'neutral');

CREATE OR REPLACE TEMP TABLE result AS
SELECT task, label, count(*) AS count FROM evidence GROUP BY ALL ORDER BY task, count DESC, label;
