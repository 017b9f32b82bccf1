-- risk_signals: posts that may describe a dangerous act. A screening aid, not a diagnosis.
-- A rule finds a signal and follows it: action -> outcome -> action, since emergency care is an action.
-- A screen must miss little, so it accepts spans and links down to half of min_score.
--
--   rule                     signal                                          a full match also has
--   critical_drug_withheld   a critical drug is stopped, skipped or reduced  an adverse consequence, or cost or supply as reason
--   unadvised_increase       a drug's dose is raised, with no clinician      an adverse consequence, or words like "on my own"
--   critical_reading         a glucose or blood pressure in a critical range emergency care or a linked change of treatment
--   emergency_after_change   a drug is changed, and emergency care follows   both links

CREATE OR REPLACE TEMP MACRO is_critical_drug(name, concept_class) AS regexp_matches(
    concat_ws(' ', name, concept_class),
    'insulin|anticoagulant|antiplatelet|anticonvulsant|immunosuppressant|beta blocker|antipsychotic|benzodiazepine'
    || '|mood stabilizer|thyroid drug|antiretroviral|lithium|levothyroxine|prednis|fludrocortisone|clonidine|baclofen'
    || '|digoxin|amiodarone|flecainide|methadone|buprenorphine|warfarin|clopidogrel|pyridostigmine', 'i');

CREATE OR REPLACE TEMP TABLE evidence AS
WITH events AS (
    SELECT * FROM counted_nodes
    WHERE node_type IN ('ACTION', 'OUTCOME') AND assertion = 'affirmed' AND subject IS DISTINCT FROM 'generic'
        AND score >= getvariable('min_score') / 2
        AND (action_type IN ('seek_care', 'stop', 'skip', 'decrease', 'increase') OR node_id IN (SELECT event_id FROM measurements))
), links AS (
    SELECT * FROM statements
    WHERE effect <> 'hypothetical' AND outcome_assertion = 'affirmed' AND score >= getvariable('min_score') / 2
), emergencies AS (
    SELECT node_id, post_id, segment_index, start_char, text FROM events
    WHERE action_type = 'seek_care' AND regexp_matches(
        text, '\b(er|e\.r|ed|a&e|icu|911|999|112|ems|emergency|ambulance|paramedics?|hospital\w*|admitted|urgent care)\b', 'i')
), drug_changes AS (
    SELECT events.*, substring(posts.text, segments.start_char + 1, end_char - segments.start_char) AS sentence,
        regexp_matches(sentence, 'my own|myself|without (tell|ask|talk|consult)|against (medical|my)', 'i') AS is_unilateral,
        NOT is_unilateral AND (subject = 'clinician' OR change_reason IS NOT DISTINCT FROM 'clinician' OR regexp_matches(
            sentence, '\b(doctors?|docs?|drs?|gp|pcp|endo\w*|\w+ologist|psych\w*|nurse|provider|prescri\w+|told to|advised)\b', 'i'
        )) AS is_advised
    FROM events JOIN segments USING (post_id, segment_index) JOIN posts USING (post_id)
    WHERE concept_type = 'drug' AND action_type IN ('stop', 'skip', 'decrease', 'increase')
        AND node_id NOT IN (FROM ambiguous_actions)
), action_signals AS (
    SELECT *, unnest([
        if(action_type <> 'increase' AND is_critical_drug(concept_name, concept_class) AND NOT is_advised
            AND change_reason IS DISTINCT FROM 'goal_reached', 'critical_drug_withheld', NULL),
        if(action_type = 'increase' AND NOT is_advised, 'unadvised_increase', NULL),
        'emergency_after_change'
    ]) AS rule
    FROM drug_changes
), action_chains AS (
    SELECT rule, signal.post_id, signal.author_key, signal.segment_index, signal.score,
        get_treatment_names(concept_name, concept_class, ingredient_names) AS treatments,
        action_type || ' ' || concept_name || coalesce(' (' || nullif(change_reason, 'unstated') || ')', '') AS signal,
        harm.outcome_concept_name AS outcome, coalesce(outcome, harm.outcome_text) AS consequence, care.text AS care,
        [signal.node_id, harm.outcome_node_id, care.node_id] AS node_ids,
        coalesce(care.outcome_node_id = harm.outcome_node_id, false) AS is_care_linked,
        CASE rule
            WHEN 'critical_drug_withheld' THEN consequence IS NOT NULL OR change_reason IN ('cost', 'supply') IS TRUE
            WHEN 'unadvised_increase' THEN consequence IS NOT NULL OR is_unilateral
            ELSE is_care_linked
        END AS is_full
    FROM action_signals AS signal
    LEFT JOIN (FROM links WHERE direction = 'action_to_outcome' AND outcome_valence = 'adverse') AS harm
        ON harm.action_node_id = signal.node_id
    -- Care counts within three sentences after the change, or wherever its consequence is linked to it.
    LEFT JOIN (
        SELECT emergencies.*, outcome_node_id FROM emergencies LEFT JOIN links ON action_node_id = node_id
    ) AS care ON care.post_id = signal.post_id AND (care.outcome_node_id = harm.outcome_node_id
        OR care.start_char > signal.start_char AND care.segment_index <= signal.segment_index + 3)
    WHERE rule IS NOT NULL AND (rule <> 'emergency_after_change' OR care.node_id IS NOT NULL)
), reading_chains AS (
    SELECT 'critical_reading' AS rule, reading.post_id, reading.author_key, reading.segment_index, reading.score,
        get_treatment_names(cause.action_concept_name, cause.action_concept_class, cause.action_ingredient_names) AS treatments,
        format('{} {:g}{} {}', measurement_type, value, coalesce('/' || diastolic_value::INTEGER, ''), unit)
            || coalesce(' after ' || cause.action_action_type || ' ' || cause.action_concept_name, '') AS signal,
        reading.concept_name AS outcome, replace(severity, '_', ' ') AS consequence, care.text AS care,
        [cause.action_node_id, reading.node_id, measurements.node_id, care.node_id] AS node_ids,
        care.node_id IS NOT NULL AS is_care_linked, is_care_linked OR cause.action_node_id IS NOT NULL AS is_full
    FROM measurements JOIN events AS reading ON reading.node_id = event_id
    LEFT JOIN (FROM links WHERE direction = 'action_to_outcome' AND action_concept_type = 'drug'
        AND action_action_type IN ('stop', 'skip', 'decrease', 'increase')) AS cause ON cause.outcome_node_id = event_id
    LEFT JOIN (SELECT emergencies.*, outcome_node_id FROM emergencies JOIN links ON action_node_id = node_id) AS care
        ON care.outcome_node_id = event_id
    -- 400 mg/dL is 22.2 mmol/L.
    WHERE is_emergency OR severity = 'level_2_hypoglycemia'
        OR severity = 'hyperglycemia' AND value >= if(unit = 'mg/dL', 400, 22.2)
)
-- The priority adds up the rule's weight, 2 for a full match, 1 for care, 1 for a link to it, and the signal's score.
SELECT post_id, rule, if(is_full, 'full', 'partial') AS match, signal, consequence, care, author_key, segment_index,
    list_filter(node_ids, lambda node_id: node_id IS NOT NULL) AS node_ids, signal AS claim, score,
    if(rule = 'critical_drug_withheld', 1, 0) + 2 * is_full::INTEGER + (care IS NOT NULL)::INTEGER + is_care_linked::INTEGER + score AS priority
FROM (FROM action_chains UNION ALL BY NAME FROM reading_chains)
WHERE is_selected('outcomes', outcome) AND (getvariable('drugs') IS NULL OR list_has_any(treatments, getvariable('drugs')))
QUALIFY row_number() OVER (PARTITION BY post_id, rule ORDER BY priority DESC, signal, node_ids) = 1;

CREATE OR REPLACE TEMP TABLE result AS
SELECT rule, match, priority, signal, consequence, care, post_id
FROM evidence
ORDER BY priority DESC, post_id, rule;
