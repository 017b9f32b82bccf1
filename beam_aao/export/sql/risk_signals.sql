-- For publication: authors for each rule.
SELECT rule, match, count(DISTINCT author_key) AS author_count
FROM evidence
GROUP BY ALL
HAVING author_count >= getvariable('min_authors')
ORDER BY rule, match;
