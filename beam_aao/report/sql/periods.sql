-- Dated posts by month (by year, past six years), for the five largest communities and for the rest together.
CREATE OR REPLACE TEMP TABLE evidence AS
WITH dated_posts AS (
    SELECT *, date_diff('month', min(created_at) OVER (), max(created_at) OVER ()) AS month_count
    FROM counted_posts
    WHERE created_at IS NOT NULL
), largest AS (
    SELECT community FROM dated_posts WHERE community IS NOT NULL GROUP BY ALL ORDER BY count(*) DESC, community LIMIT 5
)
SELECT if(month_count > 72, strftime(created_at, '%Y'), strftime(created_at, '%Y-%m')) AS period, largest.community,
    post_id, 0 AS segment_index, NULL::VARCHAR[] AS node_ids, NULL::VARCHAR AS claim, NULL::DOUBLE AS score
FROM dated_posts LEFT JOIN largest USING (community);

CREATE OR REPLACE TEMP TABLE result AS
SELECT period, community, count(*) AS count FROM evidence GROUP BY ALL ORDER BY period DESC, community;
