-- Whether more than $3 tasks have these statuses and, if so, the share of all tasks that the search
-- finds, going by a sample from 16 places in the workspace's history.
SELECT is_large, CASE WHEN is_large AND $4::text IS NOT NULL THEN (
    SELECT avg((words @@ $4::tsquery)::integer)::float8
    FROM generate_series(0, 15) AS place, LATERAL (
        SELECT words FROM task_words
        WHERE workspace = $1 AND number >= $5::bigint * place / 16
        ORDER BY number
        LIMIT 64
    ) AS sample
) END
FROM (
    SELECT coalesce(sum(count), 0) > $3::bigint FROM task_tallies
    WHERE workspace = $1 AND dimension = 'all' AND status = ANY($2::text[])
) AS tallied (is_large)
