-- Dated posts by month, for the five communities with the most of them and for the rest together.
CREATE OR REPLACE TEMP TABLE evidence AS
WITH dated_posts AS (
    FROM counted_posts WHERE created_at IS NOT NULL
), largest AS (
    SELECT community FROM dated_posts WHERE community IS NOT NULL GROUP BY ALL ORDER BY count(*) DESC, community LIMIT 5
)
SELECT strftime(created_at, '%Y-%m') AS month, largest.community, post_id, 0 AS segment_index,
    NULL::VARCHAR[] AS node_ids, NULL::VARCHAR AS claim, NULL::DOUBLE AS score
FROM dated_posts LEFT JOIN largest USING (community);

CREATE OR REPLACE TEMP TABLE result AS
SELECT month, community, count(*) AS count FROM evidence GROUP BY ALL ORDER BY month DESC, community;
