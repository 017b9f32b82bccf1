-- change_reasons: why people stop, skip or reduce a treatment, what followed, and what they switched to.

CREATE OR REPLACE TEMP TABLE changes AS
SELECT DISTINCT treatment, action_action_type AS change, action_change_reason AS reason, post_id, author_key,
    action_node_id, action_segment_index, action_start_char, action_subject, action_concept_type, action_score
FROM treatment_statements
WHERE action_assertion = 'affirmed' AND action_action_type IN ('stop', 'skip', 'decrease')
    AND action_score >= getvariable('min_score') AND is_selected('drugs', treatment);

CREATE OR REPLACE TEMP TABLE evidence AS
WITH details AS (
    SELECT changes.*, if(effect = 'change_cause', 'cause', 'followed_by') AS kind, outcome_concept_name AS name,
        CASE WHEN outcome_assertion = 'negated' AND outcome_valence = 'beneficial' THEN 'no improvement in '
            WHEN outcome_assertion = 'negated' THEN 'no '
            WHEN outcome_valence = 'beneficial' THEN 'improvement in ' ELSE '' END || name AS detail,
        outcome_node_id AS other_node_id, score
    FROM changes JOIN statements USING (action_node_id)
    WHERE effect IN ('change_cause', 'after_discontinuation') AND score >= getvariable('min_score') AND name IS NOT NULL
    UNION
    -- A switch is a stop and the start of another treatment of the same kind, in one sentence.
    SELECT changes.*, 'switched_to', NULL, started.treatment, started.action_node_id, started.action_score
    FROM changes JOIN treatment_statements AS started
        USING (post_id, action_segment_index, action_concept_type)
    WHERE change = 'stop' AND started.action_action_type = 'start' AND started.action_assertion = 'affirmed'
        AND started.treatment <> changes.treatment AND started.action_score >= getvariable('min_score')
), claims AS (
    SELECT treatment, change, reason, post_id, author_key, action_node_id, action_segment_index AS segment_index,
        [action_node_id] AS node_ids, 'reason' AS kind, reason AS detail, action_score AS score
    FROM changes
    UNION ALL
    SELECT treatment, change, reason, post_id, author_key, action_node_id, action_segment_index,
        [action_node_id, other_node_id], kind, detail, score
    FROM details
)
SELECT *, kind || ': ' || detail AS claim
FROM claims
WHERE getvariable('outcomes') IS NULL OR action_node_id IN (SELECT action_node_id FROM details WHERE is_selected('outcomes', name));

-- The share is of the authors who made this change to this treatment. Each list has the three commonest entries.
CREATE OR REPLACE TEMP TABLE result AS
WITH totals AS (
    SELECT treatment, change, count(DISTINCT author_key) AS total_count FROM changes GROUP BY ALL
), counts AS (
    SELECT treatment, change, reason, kind, detail, count(DISTINCT author_key) AS count FROM evidence GROUP BY ALL
), summaries AS (
    SELECT treatment, change, reason, max(count) FILTER (kind = 'reason') AS author_count,
        list(format('{} ({})', detail, count) ORDER BY count DESC, detail) FILTER (kind = 'cause') AS causes,
        list(format('{} ({})', detail, count) ORDER BY count DESC, detail) FILTER (kind = 'followed_by') AS followed_by,
        list(format('{} ({})', detail, count) ORDER BY count DESC, detail) FILTER (kind = 'switched_to') AS switched_to
    FROM counts
    GROUP BY ALL
)
SELECT treatment, change, reason, author_count, author_count / total_count AS share,
    causes[:3] AS causes, followed_by[:3] AS followed_by, switched_to[:3] AS switched_to
FROM summaries JOIN totals USING (treatment, change)
WHERE author_count >= getvariable('min_authors')
ORDER BY author_count DESC, treatment, change, reason;
