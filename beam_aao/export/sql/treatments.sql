-- For publication. The verdicts are suppressed if few authors were helped, or few were not.
SELECT condition, treatment, author_count,
    if(rated_count >= getvariable('min_authors'), rated_count, NULL) AS rated_count,
    if(is_public, helped_count, NULL) AS helped_count, if(is_public, helped_share, NULL) AS helped_share,
    if(is_public, share_lower, NULL) AS share_lower, if(is_public, share_upper, NULL) AS share_upper
FROM (SELECT *, least(helped_count, rated_count - helped_count) >= getvariable('min_authors') AS is_public FROM result);
