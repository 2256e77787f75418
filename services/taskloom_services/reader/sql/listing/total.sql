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
