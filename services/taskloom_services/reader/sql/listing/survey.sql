-- How many tasks have these statuses, and how many of those have the rarest of the tags. If there are
-- more than $3, also how often each search of $4 hits in a sample: 64 tasks from each 16th of history.
WITH counts AS NOT MATERIALIZED (
    SELECT * FROM task_tallies WHERE workspace = $1 AND status = ANY($2::text[])
)
SELECT tasks, (
    SELECT min((SELECT coalesce(sum(count), 0) FROM counts WHERE dimension = 'tag' AND name = tag))
    FROM unnest($5::text[]) AS tag
)::bigint, CASE WHEN tasks > $3 AND cardinality($4::text[]) > 0 THEN ARRAY(
    SELECT count(*) FILTER (WHERE words @@ search)
    FROM (SELECT max(number) / 16 + 1 FROM task_words WHERE workspace = $1) AS part (size),
        generate_series(0, 15) AS place, LATERAL (
            SELECT words FROM task_words
            WHERE workspace = $1 AND number >= size * place AND number < size * (place + 1)
            ORDER BY number
            LIMIT 64
        ) AS sample,
        unnest($4::tsquery[]) WITH ORDINALITY AS searches (search, position)
    GROUP BY position
    ORDER BY position
) ELSE '{}' END
FROM (SELECT coalesce(sum(count), 0)::bigint FROM counts WHERE dimension = 'all') AS tallied (tasks)
