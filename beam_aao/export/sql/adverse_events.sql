-- For publication. The four cells add up to a published total, so one small cell suppresses b, c and d.
-- a + b is the same in all rows of a drug, so a small b suppresses them in all of those rows.
SELECT drug, event, author_count,
    if(is_public, ror, NULL) AS ror, if(is_public, ror_lower, NULL) AS ror_lower,
    if(is_public, ror_upper, NULL) AS ror_upper,
    a, if(is_public, b, NULL) AS b, if(is_public, c, NULL) AS c, if(is_public, d, NULL) AS d
FROM (
    SELECT *, rowid AS position,
        least(min(b) OVER (PARTITION BY drug), c, d) >= getvariable('min_authors') AS is_public
    FROM result
)
ORDER BY position;
