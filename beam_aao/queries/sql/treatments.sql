-- treatments: what people tried for a condition, and the share who said that it helped.
-- The condition is what the treatment was taken for, so that a bare "it didn't help" counts against it.
-- It is NULL where the post names none.

-- Conditions that are judged by the same measurement.
CREATE OR REPLACE TEMP MACRO get_condition_group(concept_class) AS CASE
    WHEN concept_class IN ('diabetes', 'blood glucose', 'hemoglobin A1c') THEN 'diabetes'
    WHEN concept_class IN ('body weight', 'blood pressure', 'cholesterol', 'pain') THEN concept_class
END;

CREATE OR REPLACE TEMP TABLE evidence AS
WITH selected AS (
    SELECT * FROM treatment_statements
    WHERE effect IN ('indication', 'benefit', 'no_benefit') AND score >= getvariable('min_score')
        AND action_assertion = 'affirmed' AND is_selected('drugs', treatment)
), indications AS (
    -- A side effect that prompts a new drug is not what that drug treats.
    SELECT post_id, treatment, indication_concept_name AS condition, author_key, outcome_concept_class AS condition_class,
        outcome_segment_index AS segment_index, [action_node_id, outcome_node_id] AS node_ids, 'tried' AS claim, score
    FROM selected
    WHERE effect = 'indication' AND condition <> 'Adverse effect' AND outcome_antecedent_ids IS NULL
        AND NOT regexp_matches(lower(action_text), 'switch|chang')
    QUALIFY row_number() OVER (PARTITION BY post_id, treatment, condition ORDER BY score DESC, node_ids) = 1
), verdicts AS (
    -- A verdict is about the indication if it names that, a measurement of it, or nothing in particular.
    -- "It cleared up my acne" names a condition of its own.
    SELECT post_id, treatment, selected.author_key, created_at, outcome_start_char, outcome_segment_index AS segment_index,
        CASE WHEN outcome_concept_name = indication_concept_name AND outcome_concept_class IS DISTINCT FROM 'general state'
                THEN indication_concept_name
            WHEN outcome_concept_name IS NULL OR outcome_concept_class = 'general state'
                OR get_condition_group(outcome_concept_class) = get_condition_group(condition_class)
                THEN indications.condition
            WHEN outcome_concept_type IN ('symptom', 'disease')
                AND regexp_matches(lower(outcome_text), 'help|work|control|reliev|cleared|reduced|cured|eased|t[ao]\w+ away')
                THEN outcome_concept_name
        END AS verdict_condition,
        [action_node_id, outcome_node_id] || if(verdict_condition = indications.condition, indications.node_ids, []) AS node_ids,
        if(effect = 'benefit', 'helped', 'did_not_help') AS claim, selected.score
    FROM selected LEFT JOIN (SELECT *, condition AS indication_concept_name FROM indications) AS indications
        USING (post_id, treatment, indication_concept_name)
    -- A verdict that names no concept must be a word of efficacy or improvement, not a bare "did" or "felt".
    WHERE effect <> 'indication' AND (outcome_concept_source = 'span' OR regexp_matches(lower(outcome_text),
        'help|work|effect|relie|improv|better|good|great|well|control|success|difference|change|result|benefit|luck|avail'
        || '|gone|away|clear|stop|resolv|cure|fix|eas|reduc|lower|down|drop|lost|normal|stab|wonder|sav|touch|thing|trick|[0-9]'))
)
SELECT DISTINCT * FROM (
    SELECT * EXCLUDE (condition_class) FROM indications
    UNION ALL BY NAME
    SELECT * RENAME (verdict_condition AS condition) FROM verdicts
)
WHERE is_selected('outcomes', condition);

-- An author's verdict is their last one. The share is of authors with a verdict, with Wilson's 95% interval.
CREATE OR REPLACE TEMP TABLE result AS
WITH authors AS (
    SELECT condition, treatment, author_key,
        last(claim ORDER BY created_at NULLS FIRST, post_id, outcome_start_char, claim) FILTER (claim <> 'tried') AS verdict
    FROM evidence
    GROUP BY ALL
), counts AS (
    SELECT condition, treatment, count(*) AS author_count, count(verdict) AS rated_count,
        count(*) FILTER (verdict = 'helped') AS helped_count
    FROM authors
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
