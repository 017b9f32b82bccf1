-- Every spelling by which --drug or --outcome finds a concept of the run.
WITH concepts AS (
    SELECT DISTINCT concept_id, cui, concept_name, concept_class, brand, ingredient_names,
        CASE WHEN match_stage = 'exact' AND concept_source = 'span' THEN normalized_text END AS phrase
    FROM nodes
    WHERE node_type = getvariable('node_type') AND concept_name IS NOT NULL
), ingredients AS (
    SELECT *, unnest(CASE WHEN len(ingredient_names) > 0 THEN ingredient_names ELSE [concept_name] END) AS ingredient
    FROM concepts
), aliases AS (
    SELECT unnest([ingredient, concept_name, concept_class, brand, phrase, concept_id, cui]) AS alias,
        unnest([true, true, true, true, false, false, false]) AS is_suggested,
        CASE WHEN getvariable('by_class') THEN coalesce(concept_class, ingredient) ELSE ingredient END AS name
    FROM ingredients
)
SELECT DISTINCT * FROM aliases WHERE alias IS NOT NULL;
