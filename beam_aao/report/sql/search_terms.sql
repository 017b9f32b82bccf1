-- The brands and classes by which the search box finds a treatment.
SELECT name, concat_ws(' ', string_agg(DISTINCT brand, ' ' ORDER BY brand), min(concept_class)) AS terms
FROM (
    SELECT unnest(get_treatment_names(concept_name, concept_class, ingredient_names)) AS name, brand, concept_class
    FROM nodes
    WHERE node_type = 'ACTION' AND (brand IS NOT NULL OR concept_class IS NOT NULL)
)
GROUP BY name
ORDER BY name;
