-- The posts of the story view, within a budget of characters: first stories cited as evidence, and of those
-- the ones with the most confident links for their length.
CREATE OR REPLACE TEMP TABLE story_posts AS
WITH citations AS (
    SELECT post_id, sum(score - 0.7) AS weight FROM statements
    WHERE effect <> 'hypothetical' AND post_id IN (SELECT post_id FROM selected_evidence WHERE node_ids IS NOT NULL)
    GROUP BY post_id
), ranked AS (
    SELECT post_id, length(text) AS text_length,
        row_number() OVER (
            ORDER BY is_narrative DESC, round(weight / (length(text) + 400), 9) DESC, post_id
        ) AS position
    FROM posts SEMI JOIN counted_posts USING (post_id) LEFT JOIN citations USING (post_id)
    WHERE length(text) <= 8000
    ORDER BY position
    LIMIT 600
)
SELECT post_id, position FROM ranked QUALIFY sum(text_length) OVER (ORDER BY position) <= 400000;

SELECT post_id, community, strftime(created_at, '%Y-%m-%d') AS date, is_narrative,
    round(narrative_score, 2) AS narrative_score, text, sentences, coalesce(nodes, []) AS nodes, coalesce(edges, []) AS edges
FROM story_posts JOIN posts USING (post_id)
JOIN (
    SELECT post_id, list(struct_pack(start_char, end_char, stage, emotion, stance, tone, is_quoted) ORDER BY start_char)
        AS sentences
    FROM segments SEMI JOIN story_posts USING (post_id)
    GROUP BY post_id
) USING (post_id)
LEFT JOIN (
    SELECT post_id, list(struct_pack(
        node_id, node_type, start_char, end_char, text, segment_index, assertion, subject, action_type, change_reason,
        valence, concept_name, cui, is_quoted
    ) ORDER BY start_char, end_char DESC, node_id) AS nodes
    FROM nodes SEMI JOIN story_posts USING (post_id)
    GROUP BY post_id
) USING (post_id)
LEFT JOIN (
    SELECT post_id, list(struct_pack(source_id, target_id, edge_type, score := floor(100 * score) / 100)
        ORDER BY source_id, target_id) AS edges
    FROM edges SEMI JOIN story_posts USING (post_id)
    GROUP BY post_id
) USING (post_id)
ORDER BY position;
