-- How many tasks have these statuses, and how many of those have the rarest of the tags. If there
-- are more than $3, also the share that the search finds in a sample from 16 places in the history.
WITH counts AS NOT MATERIALIZED (
    SELECT * FROM task_tallies WHERE workspace = $1 AND status = ANY($2::text[])
)
SELECT tasks, (
    SELECT min((SELECT coalesce(sum(count), 0) FROM counts WHERE dimension = 'tag' AND name = tag))
    FROM unnest($6::text[]) AS tag
)::bigint, CASE WHEN tasks > $3 AND $4::text IS NOT NULL THEN (
    SELECT avg((words @@ $4::tsquery)::integer)::float8
    FROM generate_series(0, 15) AS place, LATERAL (
        SELECT words FROM task_words
        WHERE workspace = $1 AND number >= $5::bigint * place / 16
        ORDER BY number
        LIMIT 64
    ) AS sample
) END
FROM (SELECT coalesce(sum(count), 0)::bigint FROM counts WHERE dimension = 'all') AS tallied (tasks)
