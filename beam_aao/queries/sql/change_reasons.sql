-- change_reasons: why people stop, skip or reduce a treatment, what followed, and what they switched to.
-- The model's action type and reason have no score, so each must be confirmed by a cue or by a link.

-- The statements and sentences of posts with a change. Later steps read these three tables, not the whole run.
CREATE OR REPLACE TEMP TABLE change_statements AS
SELECT post_id, author_key, effect, score, action_node_id, action_segment_index, action_start_char, action_end_char,
    action_text, action_score, action_assertion, action_action_type, action_change_reason, action_concept_name,
    action_concept_type, action_concept_class, action_concept_source, action_ingredient_names,
    outcome_node_id, outcome_segment_index, outcome_start_char, outcome_assertion, outcome_valence, outcome_concept_name
FROM statements
WHERE post_id IN (
    SELECT post_id FROM statements WHERE action_action_type IN ('stop', 'skip', 'decrease') AND action_assertion = 'affirmed'
) AND (action_action_type IN ('stop', 'skip', 'decrease', 'start') OR effect = 'no_benefit'
    OR outcome_assertion = 'affirmed' AND outcome_valence = 'adverse');

CREATE OR REPLACE TEMP TABLE change_treatment_statements AS FROM select_treatment_statements('change_statements');

CREATE OR REPLACE TEMP TABLE change_sentences AS
WITH change_segments AS (
    SELECT post_id, action_segment_index + unnest([-1, 0, 1]) AS segment_index
    FROM change_treatment_statements
    WHERE action_action_type IN ('stop', 'skip', 'decrease') AND action_assertion = 'affirmed'
), post_segments AS (
    SELECT post_id, segment_index, start_char, end_char, is_quoted, count(*) OVER (PARTITION BY post_id) AS segment_count
    FROM segments SEMI JOIN change_segments USING (post_id)
)
SELECT post_id, segment_index, segment_count, start_char, lower(substring(text, start_char + 1, end_char - start_char)) AS sentence
FROM post_segments SEMI JOIN change_segments USING (post_id, segment_index) JOIN posts USING (post_id)
WHERE is_quoted IS NOT TRUE;

CREATE OR REPLACE TEMP TABLE changes AS
WITH actions AS (
    SELECT DISTINCT treatment, action_action_type AS change, action_change_reason AS model_reason, post_id, author_key,
        action_node_id, action_segment_index, action_start_char, action_end_char, action_concept_type, action_score,
        lower(action_text) AS phrase
    FROM change_treatment_statements
    WHERE action_assertion = 'affirmed' AND action_score >= getvariable('min_score') AND is_selected('drugs', treatment)
        AND action_action_type IN ('stop', 'skip', 'decrease')
        AND action_concept_type NOT IN ('diet', 'exercise')  -- "cut carbs" starts a diet, rather than reducing one
        AND NOT regexp_matches(lower(action_text), 'put\w* (it |this )?off|running out|\boff.(brand|label)|w[eo]a?r\w* off')
        -- An action takes its treatment from an antecedent only if it has no object, or a pronoun or generic noun as its object.
        AND (action_concept_source <> 'antecedent' OR NOT regexp_matches(lower(action_text), '\ball (of )?(my |the )?med')
            AND regexp_matches(lower(action_text), '^\S+$|\b(it|them|th[ie]se?|that|those|both|one|off|up|down|back|out|half|turkey'
                || '|taking|using|meds?|medications?|medicines?|drugs?|pills?|tablets?|dos\w+|days?|weeks?|shots?|injections?|cream|ointment|course'
                || '|treatments?|therapy|prescriptions?)$|[0-9]'))
        AND CASE action_action_type
            WHEN 'stop' THEN regexp_matches(lower(action_text),
                'stop|quit|\boff\b|switch|chang|swap|discontinu|d/c|g[ai]ve up|drop|ditch|ceas|finish|remov|turkey|no longer')
            WHEN 'skip' THEN regexp_matches(lower(action_text),
                'skip|miss|forg[eo]t|r[au]n out|ration|stretch|without|refus|delay|afford|\b(get|fill|refill|find)')
            ELSE regexp_matches(lower(action_text), 'reduc|lower|decreas|\bcut|down|taper|we[ae]n|drop|hal[fv]|back|less|ration|stretch')
        END
), sentences AS (
    SELECT actions.*, segment_count, sentence, left(sentence, action_start_char - start_char) AS prefix,
        substring(sentence, action_end_char - start_char + 1) AS suffix, starts_with(suffix, ' for ') AS has_purpose,
        regexp_matches(phrase, '^\w+ing\b') AND regexp_matches(suffix, '^ (has )?(made|gave|caused)\b') AS is_cause,
        regexp_matches(suffix, '^[^.,;]{0,30}\b(because|due to|so that|in order to)\b') AS has_reason_clause,
        ends_with(sentence, '?') AS is_question
    FROM actions JOIN change_sentences USING (post_id)
    WHERE segment_index = action_segment_index
        -- A switch between two brands or formulations of one ingredient does not stop that ingredient.
        AND NOT (change = 'stop' AND regexp_matches(phrase, 'switch|chang|swap') AND EXISTS (
            FROM change_treatment_statements AS started
            WHERE started.post_id = actions.post_id AND started.treatment = actions.treatment
                AND started.action_action_type = 'start' AND started.action_start_char - actions.action_end_char BETWEEN 0 AND 30
        ))
)
-- Neither a question about no one or about the future, nor a plan, an instruction, a condition or a negation.
SELECT * EXCLUDE (sentence, prefix, suffix, phrase)
FROM sentences
WHERE NOT (is_question AND NOT regexp_matches(sentence, '\b(i|im|ive|my|me|s?he|stopped|missed)\b'))
    AND NOT regexp_matches(prefix, '\b(if i|before|going to|want\w* (\w+ )?to|will|should|recommended|suggested|almost|nearly) (\w+ ){0,2}$')
    AND NOT regexp_matches(prefix, '\b(told|advised|asked) \w+ to [^,.;]*$')
    AND NOT regexp_matches(prefix, '(n[''’]t|\bdidnt|\bnot|\bnever) (\w+ly )?$')
    AND NOT regexp_matches(suffix, '^ (is|was)(n.t| not) (an option|possible)')
    AND NOT (is_question AND regexp_matches(phrase, '^(stop|skip|miss|reduce|lower|come|go|get|wean|taper)\b')
        AND regexp_matches(prefix, '\b(will|would|can|could|should|is it|how)\b'))
    -- A verb with no object needs a person as its subject: in "the rash stopped", no one stops a treatment.
    AND (contains(phrase, ' ') OR ends_with(phrase, 'ing') OR regexp_matches(prefix, '\b(i|im|ive|we|s?he|had to)\b'));

-- In "stopped taking it for my acne", acne is what the drug was for.
CREATE OR REPLACE TEMP MACRO is_purpose(has_purpose, action_end, outcome_start) AS
    has_purpose AND outcome_start - action_end BETWEEN 0 AND 12;

-- `any` confirms no reason, but contradicts `unstated`.
CREATE OR REPLACE TEMP MACRO find_reason_cues(sentence) AS [
    if(regexp_matches(sentence, '(because|due to|\bbc|\bover) (\S+ ){0,5}(side.?[ae]ffect|reaction)|(n.t|not) (tolerate|handle)'
            || '|(side.?[ae]ffect|reaction)[^.?]*\b(so|and|then|had to) (\w+ ){0,5}(stop|quit|off\b|switch)')
        OR regexp_matches(sentence, '(made|making|gave|giving) me')
            AND NOT regexp_matches(sentence, '(made|making|gave|giving) me (\w+ ){0,2}(relief|better|good|great|hope|energy)'),
        'side_effect', NULL),
    if(regexp_matches(sentence, '(n.t|dnt|snt|not|never|no longer|stop|stopped|quit) (\w+ ){0,3}(work|help|effective)|ineffective'
        || '|did nothing|no (effect|relief|improvement|difference)'), 'no_effect', NULL),
    if(regexp_matches(sentence, 'insur|afford|expensive|\bcost|\bprice|\$|\bcover|co.?pay|money|pocket|deductible'), 'cost', NULL),
    if(regexp_matches(sentence, 'r[au]n(ning)? out|shortage|stock|back.?order|refill|supply|pharmacy|unavailable'), 'supply', NULL),
    if(regexp_matches(sentence, '\b(doctors?|p?docs?|drs?|gp|pcp|endo\w*|\w+ologist|psych\w*|nurse|provider|surgeon|physician)\b'),
        'clinician', NULL),
    if(regexp_matches(sentence, '(finished|completed) (the|my|an?|his|her|all|[0-9]+)\b|\bgoal|\bin remission|no longer need|n.t need|able to (stop|come|get|go)'),
        'goal_reached', NULL),
    if(regexp_matches(sentence, 'forg[eo]t|accident|by mistake'), 'forgot', NULL),
    if(regexp_matches(sentence, 'pregnan|conceive|breastfe|surgery|procedure|colonoscopy'), 'other', NULL),
    if(regexp_matches(sentence, 'because|\bcause\b|due to|\bbc\b|\bso (i|we|s?he)\b'), 'any', NULL)
];

-- One reason for each post, treatment and change. A reason that is not confirmed has half the score of its action.
CREATE OR REPLACE TEMP TABLE reasons AS
WITH indicators AS (
    -- In a sentence next to the change, only cues of cost, supply and forgetting confirm their reason.
    SELECT action_node_id, treatment, if(is_adjacent AND cue NOT IN ('cost', 'supply', 'forgot'), 'any', cue) AS reason,
        segment_index, NULL AS outcome_node_id, 0.5 AS strength
    FROM (
        SELECT action_node_id, treatment, segment_index, segment_index <> action_segment_index AS is_adjacent,
            unnest(cues) AS cue
        FROM changes JOIN (
            SELECT *, find_reason_cues(sentence) AS cues FROM change_sentences SEMI JOIN changes USING (post_id)
        ) USING (post_id)
        WHERE abs(segment_index - action_segment_index) <= 1
    )
    WHERE cue IS NOT NULL AND NOT (is_adjacent AND cue IN ('clinician', 'any'))
    UNION ALL
    -- An outcome counts if it prompted the change, or was attributed to the treatment before the change was told.
    SELECT changes.action_node_id, treatment,
        CASE concat_ws(' ', outcome_assertion, outcome_valence)
            WHEN 'affirmed adverse' THEN 'side_effect'
            WHEN 'negated beneficial' THEN 'no_effect'
            WHEN 'affirmed beneficial' THEN 'goal_reached'
        END,
        outcome_segment_index, outcome_node_id, score + (effect = 'change_cause')::INTEGER
    FROM changes JOIN change_treatment_statements AS link USING (post_id, treatment)
    WHERE score >= getvariable('min_score') AND NOT is_purpose(has_purpose, changes.action_end_char, outcome_start_char)
        AND (effect = 'change_cause'
        OR effect IN ('adverse_event', 'no_benefit') AND outcome_segment_index <= changes.action_segment_index)
), complaints AS (
    -- Adverse outcomes that are neither an indication nor the consequence of a change.
    SELECT post_id, outcome_segment_index
    FROM change_statements SEMI JOIN changes USING (post_id)
    WHERE outcome_assertion = 'affirmed' AND outcome_valence = 'adverse'
    GROUP BY post_id, outcome_node_id, outcome_segment_index
    HAVING bool_or(effect IN ('indication', 'after_discontinuation')) IS NOT TRUE
), contradicted_actions AS (
    -- `clinician` and `unstated` both claim that the post gives no further reason.
    SELECT action_node_id FROM changes JOIN complaints USING (post_id)
    WHERE model_reason = 'unstated'
        OR model_reason = 'clinician' AND action_segment_index - outcome_segment_index BETWEEN -2 AND 3
    UNION
    SELECT action_node_id FROM changes JOIN indicators USING (action_node_id)
    WHERE model_reason = 'unstated' OR model_reason = 'clinician' AND reason <> 'clinician'
    UNION
    -- In "quitting it made me dizzy", the adverse effect is the consequence of the change, not its reason.
    SELECT action_node_id FROM changes WHERE is_cause AND model_reason = 'side_effect'
    UNION
    SELECT action_node_id FROM changes WHERE is_question AND model_reason = 'unstated'
), candidates AS (
    -- `unstated` is confirmed by the absence of any indicator in a short post; a long one may give a reason anywhere.
    SELECT changes.*, segment_index, outcome_node_id, strength,
        action_score * if((strength IS NOT NULL OR model_reason = 'unstated' AND segment_count <= 4)
            AND changes.action_node_id NOT IN (FROM contradicted_actions), 1, 0.5) AS score
    FROM changes LEFT JOIN indicators
        ON indicators.action_node_id = changes.action_node_id AND indicators.treatment = changes.treatment
        AND indicators.reason = model_reason
        -- If the change has its own "because" clause, no other sentence confirms a reason.
        AND (NOT has_reason_clause OR segment_index = action_segment_index)
)
SELECT treatment, change, model_reason AS reason, post_id, author_key,
    coalesce(segment_index, action_segment_index) AS segment_index,
    list_filter([action_node_id, outcome_node_id], lambda node_id: node_id IS NOT NULL) AS node_ids, score
FROM candidates
QUALIFY row_number() OVER (
    PARTITION BY post_id, treatment, change
    ORDER BY strength DESC, model_reason = 'unstated', score DESC, action_start_char, outcome_node_id, segment_index
) = 1 AND score >= getvariable('min_score');

CREATE OR REPLACE TEMP TABLE evidence AS
WITH details AS (
    SELECT post_id, treatment, change, changes.action_segment_index AS segment_index,
        [action_node_id, outcome_node_id] AS node_ids, score, outcome_concept_name AS outcome,
        if(effect = 'change_cause', 'cause', 'followed_by') AS kind,
        CASE concat_ws(' ', outcome_assertion, outcome_valence)
            WHEN 'affirmed adverse' THEN outcome
            WHEN 'negated adverse' THEN 'no ' || outcome
            WHEN 'affirmed beneficial' THEN outcome || ', better'
            WHEN 'negated beneficial' THEN outcome || ', no better'
        END AS detail
    FROM changes JOIN change_statements USING (post_id, action_node_id)
    WHERE effect IN ('change_cause', 'after_discontinuation') AND score >= getvariable('min_score') AND detail IS NOT NULL
        AND NOT is_purpose(has_purpose, changes.action_end_char, outcome_start_char)
    UNION
    -- A switch is a stop and the start of another treatment of the same kind, close together in one sentence.
    SELECT post_id, changes.treatment, change, action_segment_index, [changes.action_node_id, started.action_node_id],
        started.action_score, NULL, 'switched_to', started.treatment
    FROM changes JOIN change_treatment_statements AS started USING (post_id, action_segment_index, action_concept_type)
    WHERE change = 'stop' AND action_action_type = 'start' AND action_assertion = 'affirmed'
        AND action_concept_source = 'span' AND started.treatment <> changes.treatment
        AND started.action_start_char - changes.action_start_char BETWEEN 1 AND 80
        AND started.action_score >= getvariable('min_score')
), claims AS (
    SELECT *, 'reason' AS kind, reason AS detail FROM reasons
    UNION ALL BY NAME
    SELECT details.*, reason, author_key FROM details JOIN reasons USING (post_id, treatment, change)
)
SELECT *, kind || ': ' || detail AS claim
FROM claims
QUALIFY bool_or(is_selected('outcomes', outcome)) OVER (PARTITION BY post_id, treatment, change);

-- The share is of the authors who made this change to this treatment. Each list has the three commonest entries.
CREATE OR REPLACE TEMP TABLE result AS
WITH totals AS (
    SELECT treatment, change, count(DISTINCT author_key) AS total_count FROM reasons GROUP BY ALL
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
