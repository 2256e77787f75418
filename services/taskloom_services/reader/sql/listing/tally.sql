tallied AS MATERIALIZED (
    SELECT status, sum(count) AS count
    FROM task_tallies
    WHERE workspace = $1 AND dimension = $21
        AND CASE WHEN $19 IS NULL THEN name = $22 ELSE name >= $22 END
        AND status = ANY($3::text[])
        AND ($4 IS NULL OR status = 'pending' AND kind <> 'project')
        AND ($7 IS NULL OR priority = ANY($7))
        AND ($8 IS NULL OR kind = ANY($8))
    GROUP BY status
),
-- The writer's counts know nothing of schedules, projects or parts of an hour, so the few tasks
-- that those rule out are counted here.
counted (total) AS (
    SELECT coalesce(sum(count), 0)::bigint - CASE
        WHEN $4 THEN (
            SELECT count(*) FROM filtered
            WHERE status = ANY($3) AND status = 'pending' AND kind <> 'project'
                AND scheduled_at > $2
        )
        WHEN $18 IS NOT NULL THEN (
            SELECT count(*) FROM filtered
            WHERE status = ANY($3)
                AND (id = ANY($18) OR project = ANY((SELECT ids FROM excluded)::text[]))
        )
        WHEN $19 IS NOT NULL THEN (
            SELECT count(*) FROM filtered
            WHERE status = ANY($3)
                AND completed_at >= date_bin('1 hour', $19, 'epoch') AND completed_at < $19
        )
        ELSE 0
    END
    FROM tallied
),
-- A branch for each status, so that each can use the index that suits it.
candidates AS (
    SELECT * FROM (<branches>) AS firsts ORDER BY rank, recency DESC, number LIMIT $15 + 1
),
