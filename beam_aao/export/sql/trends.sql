-- For publication.
SELECT month, community, post_count, author_count,
    if(COLUMNS('^(adverse_event|benefit|stop)_count$') >= getvariable('min_authors'),
        COLUMNS('^(adverse_event|benefit|stop)_count$'), NULL) AS '\0'
FROM result;
