-- trends: posts and authors by month (UTC) and community. The month is NULL for posts with no date.
-- With a drug or outcome filter, the posts that affirm it of a particular person.

CREATE OR REPLACE TEMP VIEW mentions AS
SELECT post_id, coalesce(outcome_segment_index, action_segment_index) AS segment_index,
    list_filter([action_node_id, outcome_node_id], lambda node_id: node_id IS NOT NULL) AS node_ids, score,
    CASE WHEN score >= getvariable('min_score') THEN effect END AS effect,
    action_assertion = 'affirmed' AND action_action_type = 'stop' AND action_score >= getvariable('min_score') AS is_stop
FROM (
    SELECT *, unnest(get_treatment_names(action_concept_name, action_concept_class, action_ingredient_names)) AS treatment
    FROM statements
)
WHERE (getvariable('drugs') IS NULL
        OR is_selected('drugs', treatment) AND action_assertion = 'affirmed' AND action_score >= getvariable('min_score'))
    AND (getvariable('outcomes') IS NULL
        OR is_selected('outcomes', outcome_concept_name) AND outcome_assertion = 'affirmed'
        AND outcome_score >= getvariable('min_score'));

CREATE OR REPLACE TEMP TABLE evidence AS
SELECT strftime(created_at, '%Y-%m') AS month, community, post_id, author_key, is_narrative,
    coalesce(mention.segment_index, 0) AS segment_index, mention.node_ids, mention.effect AS claim, mention.score,
    has_adverse_event, has_benefit, has_stop
FROM counted_posts
LEFT JOIN (
    SELECT post_id, max({has_effect: effect IS NOT NULL, score: score, node_ids: node_ids, effect: effect,
            segment_index: segment_index}) AS mention,
        bool_or(effect = 'adverse_event') AS has_adverse_event, bool_or(effect = 'benefit') AS has_benefit,
        bool_or(is_stop) AS has_stop
    FROM mentions
    GROUP BY post_id
) USING (post_id)
WHERE mention IS NOT NULL OR getvariable('drugs') IS NULL AND getvariable('outcomes') IS NULL;

-- total_author_count is the denominator: all authors of that month and community, whatever they wrote about.
CREATE OR REPLACE TEMP TABLE result AS
WITH counts AS (
    SELECT month, community, count(*) AS post_count, count(*) FILTER (is_narrative) AS story_count,
        count(DISTINCT author_key) AS author_count,
        count(DISTINCT author_key) FILTER (has_adverse_event) AS adverse_event_count,
        count(DISTINCT author_key) FILTER (has_benefit) AS benefit_count,
        count(DISTINCT author_key) FILTER (has_stop) AS stop_count
    FROM evidence
    GROUP BY ALL
), totals AS (
    SELECT strftime(created_at, '%Y-%m') AS month, community, count(DISTINCT author_key) AS total_author_count
    FROM counted_posts
    GROUP BY ALL
)
SELECT counts.*, total_author_count
FROM counts
JOIN totals ON counts.month IS NOT DISTINCT FROM totals.month AND counts.community IS NOT DISTINCT FROM totals.community
WHERE author_count >= getvariable('min_authors')
ORDER BY counts.month DESC, author_count DESC, counts.community;
