tallied AS MATERIALIZED (
    SELECT status, sum(count) AS count
    FROM task_tallies
    WHERE workspace = $1 AND dimension = $22
        AND CASE WHEN $19 IS NULL THEN name = $23 ELSE name >= $23 END
        AND status = ANY($3::text[])
        AND ($4 IS NOT TRUE OR status = 'pending' AND kind <> 'project')
        AND ($7 IS NULL OR priority = ANY($7))
        AND ($8 IS NULL OR kind = ANY($8))
    GROUP BY status
),
-- A branch for each status, so that each can use the index that suits it. The order is spelt out
-- again, as only then does Postgres merge the branches and read no further in each than it must.
candidates AS (
    SELECT * FROM (<branches>) AS firsts
    ORDER BY CASE WHEN $4 THEN priority END, CASE WHEN $20 THEN number END DESC, number
    LIMIT $15 + 1
),
