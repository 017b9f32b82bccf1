-- adverse_events: authors who attribute an adverse event to a drug, with the reporting odds ratio (ROR).

CREATE OR REPLACE TEMP TABLE evidence AS
SELECT DISTINCT treatment AS drug, outcome_concept_name AS event, post_id, author_key,
    outcome_segment_index AS segment_index, [action_node_id, outcome_node_id] AS node_ids, effect AS claim, score
FROM treatment_statements
WHERE effect = 'adverse_event' AND score >= getvariable('min_score')
    AND action_concept_type = 'drug' AND outcome_concept_name IS NOT NULL
    -- The condition that the drug is taken for is no event of it, unless it got worse.
    AND (outcome_concept_id IS DISTINCT FROM indication_concept_id OR regexp_matches(outcome_text, 'wors|increas|more', 'i'));

-- Each author who reports any adverse event of any drug is in exactly one of the four cells of a row:
--   a: reports this event of this drug             b: reports only other events of this drug
--   c: reports this event, and none of this drug   d: reports neither
-- The drug and outcome filters select rows after the cells are counted, so they never change a ratio.
CREATE OR REPLACE TEMP TABLE result AS
WITH reports AS (
    SELECT DISTINCT author_key, drug, event FROM evidence
), author_drugs AS (
    SELECT DISTINCT author_key, drug FROM reports
), author_events AS (
    SELECT DISTINCT author_key, event FROM reports
), cells AS (
    SELECT drug, event, a, drug_count - a AS b, event_count - both_count AS c,
        (SELECT count(DISTINCT author_key) FROM reports) - a - b - c AS d
    FROM (SELECT drug, event, count(*) AS a FROM reports GROUP BY ALL)
    JOIN (SELECT drug, count(*) AS drug_count FROM author_drugs GROUP BY ALL) USING (drug)
    JOIN (SELECT event, count(*) AS event_count FROM author_events GROUP BY ALL) USING (event)
    JOIN (
        SELECT drug, event, count(*) AS both_count FROM author_drugs JOIN author_events USING (author_key) GROUP BY ALL
    ) USING (drug, event)
), estimates AS (
    -- A zero cell adds 0.5 to all four (Haldane-Anscombe). With an empty row or column the ratio is undefined.
    SELECT *, CASE WHEN least(b, c, d) = 0 THEN 0.5 ELSE 0 END::DOUBLE AS k,
        CASE WHEN c + d > 0 AND b + d > 0 THEN (a + k) * (d + k) / ((b + k) * (c + k)) END AS ror,
        1.959963984540054 * sqrt(1 / (a + k) + 1 / (b + k) + 1 / (c + k) + 1 / (d + k)) AS margin  -- Woolf, 95%
    FROM cells
)
SELECT drug, event, a AS author_count, ror, ror / exp(margin) AS ror_lower, ror * exp(margin) AS ror_upper, a, b, c, d
FROM estimates
WHERE a >= getvariable('min_authors') AND is_selected('drugs', drug) AND is_selected('outcomes', event)
ORDER BY author_count DESC, ror DESC, drug, event;
