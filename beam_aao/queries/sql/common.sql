-- Definitions that all named queries share.

-- A filter that is NULL selects everything.
CREATE OR REPLACE TEMP MACRO is_selected(variable, name) AS
    getvariable(variable) IS NULL OR coalesce(list_contains(getvariable(variable), name), false);

-- The names under which a treatment counts: each ingredient of a drug, or its class with by_class.
CREATE OR REPLACE TEMP MACRO get_treatment_names(concept_name, concept_class, ingredient_names) AS CASE
    WHEN getvariable('by_class') AND concept_class IS NOT NULL THEN [concept_class]
    WHEN len(ingredient_names) > 0 THEN ingredient_names
    ELSE [concept_name]
END;

CREATE OR REPLACE TEMP MACRO normalize_text(text) AS
    replace(replace(replace(replace(replace(lower(text), ' ', ''), chr(9), ''), chr(10), ''), chr(13), ''), chr(160), '');

-- The posts that count. Of posts with one text, ignoring letter case and white space, only the earliest does.
-- author_key is the unit of all counts: the author, or the post where the author is unknown.
CREATE OR REPLACE TEMP TABLE counted_posts AS
SELECT post_id, thread_id, community, created_at, is_narrative,
    coalesce('author:' || author_hash, 'post:' || post_id) AS author_key
FROM (
    -- Normalizing a whole text is expensive, so it is done only if another text has the same prefix.
    SELECT * EXCLUDE (text), normalize_text(regexp_extract(text, '^(?:[ \t\n\r\xa0]*[^ \t\n\r\xa0]){0,30}')) AS prefix,
        if(count(*) OVER (PARTITION BY prefix) > 1, md5_number(normalize_text(text)), NULL) AS text_hash
    FROM posts
    WHERE is_selected('communities', community) AND post_id IN (SELECT post_id FROM segments WHERE segment_index = 0)
)
QUALIFY row_number() OVER (PARTITION BY prefix, text_hash ORDER BY created_at, author_hash, post_id) = 1;

-- The report materializes the next three views, so they select only the columns that a query reads.

-- Nodes in the writer's own words.
CREATE OR REPLACE TEMP VIEW counted_nodes AS
SELECT nodes.thread_id, post_id, author_key, node_id, node_type, segment_index, start_char, text, normalized_text, score,
    assertion, subject, action_type, change_reason, valence, antecedent_ids,
    concept_id, concept_name, concept_type, concept_class, ingredient_names
FROM nodes JOIN counted_posts USING (post_id)
WHERE is_quoted IS NOT TRUE;

-- Triplets in the writer's own words about a particular person. A link made by nearness alone claims no cause.
CREATE OR REPLACE TEMP VIEW statements AS
SELECT triplets.thread_id, post_id, author_key, triplets.created_at, direction, effect, score,
    indication_concept_id, indication_concept_name,
    COLUMNS('^(?:action|outcome)_(?:node_id|segment_index|start_char|text|score|assertion|concept_(?:name|type|class|source))$'),
    action_end_char, action_action_type, action_change_reason, action_ingredient_names,
    outcome_valence, outcome_concept_id, outcome_antecedent_ids
FROM triplets JOIN counted_posts USING (post_id)
WHERE is_quoted IS NOT TRUE
    AND action_subject IS DISTINCT FROM 'generic' AND outcome_subject IS DISTINCT FROM 'generic'
    AND link_method IS DISTINCT FROM 'proximity';

-- "Stopped it" is ambiguous if the drug named last before it is not the one that the model resolved it to.
CREATE OR REPLACE TEMP VIEW ambiguous_actions AS
SELECT node_id
FROM nodes
WHERE concept_type = 'drug'
QUALIFY concept_source = 'antecedent' AND concept_id <> last_value(if(concept_source = 'span', concept_id, NULL) IGNORE NULLS)
    OVER (PARTITION BY post_id ORDER BY start_char);

-- The statements in the table `source` whose action names a treatment: one row for each ingredient.
CREATE OR REPLACE TEMP MACRO select_treatment_statements(source) AS TABLE
SELECT *, unnest(get_treatment_names(action_concept_name, action_concept_class, action_ingredient_names)) AS treatment
FROM query_table(source)
WHERE action_concept_type IN ('drug', 'supplement', 'procedure', 'therapy', 'device', 'diet', 'exercise')
    AND action_action_type NOT IN ('seek_care', 'test') AND action_node_id NOT IN (FROM ambiguous_actions);

CREATE OR REPLACE TEMP VIEW treatment_statements AS FROM select_treatment_statements('statements');
