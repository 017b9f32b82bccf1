SELECT count(*) AS post_count,
    count(DISTINCT author_key) FILTER (starts_with(author_key, 'author:')) AS known_author_count,
    count(*) FILTER (starts_with(author_key, 'post:')) AS unknown_author_count
FROM counted_posts;
