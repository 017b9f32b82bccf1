-- treatments: what people tried for a condition, and the share who said that it helped.
-- The condition is what the treatment was taken for, so that a bare "it didn't help" counts against it.
-- It is NULL where the post names none.

CREATE OR REPLACE TEMP TABLE evidence AS
SELECT DISTINCT indication_concept_name AS condition, treatment, post_id, author_key, created_at, outcome_start_char,
    outcome_segment_index AS segment_index, [action_node_id, outcome_node_id] AS node_ids,
    CASE effect WHEN 'benefit' THEN 'helped' WHEN 'no_benefit' THEN 'did_not_help' ELSE 'tried' END AS claim, score
FROM treatment_statements
WHERE score >= getvariable('min_score')
    AND (effect IN ('benefit', 'no_benefit')
        OR effect = 'indication' AND action_assertion = 'affirmed' AND indication_concept_name IS NOT NULL)
    AND is_selected('drugs', treatment) AND is_selected('outcomes', indication_concept_name);

-- An author's verdict is their last one. The share is of authors with a verdict, with Wilson's 95% interval.
CREATE OR REPLACE TEMP TABLE result AS
WITH verdicts AS (
    SELECT condition, treatment, author_key,
        last(claim ORDER BY created_at NULLS FIRST, post_id, outcome_start_char, claim) FILTER (claim <> 'tried') AS verdict
    FROM evidence
    GROUP BY ALL
), counts AS (
    SELECT condition, treatment, count(*) AS author_count, count(verdict) AS rated_count,
        count(*) FILTER (verdict = 'helped') AS helped_count
    FROM verdicts
    GROUP BY ALL
), estimates AS (
    SELECT *, nullif(rated_count, 0) AS n, helped_count / n AS p, 1.959963984540054::DOUBLE AS z,
        (p + z * z / (2 * n)) / (1 + z * z / n) AS center,
        z * sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n) AS margin
    FROM counts
)
SELECT condition, treatment, author_count, rated_count, helped_count, p AS helped_share,
    if(p = 0, 0, center - margin) AS share_lower, if(p = 1, 1, center + margin) AS share_upper
FROM estimates
WHERE author_count >= getvariable('min_authors')
ORDER BY condition IS NULL, author_count DESC, rated_count DESC, condition, treatment;
