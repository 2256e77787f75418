-- At most one branch runs: the one whose index suits the filters.
WITH wanted AS NOT MATERIALIZED (
    SELECT * FROM tasks
    WHERE workspace = $1
        AND is_ready(tasks, $2)
        AND (assigned_to IS NULL OR assigned_to = $3)
        AND ($5::text IS NULL OR kind = $5)
        AND tags @> $6::text[]
        AND (priority, number) > ($7::smallint, $8::bigint)
), route (name) AS MATERIALIZED (
    SELECT CASE
        -- Until a vacuum, the index of tags would still lead to every task that once was pending.
        WHEN tagged = 0 THEN 'none'
        WHEN $4::text IS NOT NULL THEN 'project'
        -- That index has no order. For a common tag, a walk in order is done sooner.
        WHEN tagged < 500 THEN 'tag'
        WHEN $5 <> 'other' THEN 'kind'
        ELSE 'walk'
    END
    FROM (
        SELECT min((
            SELECT coalesce(sum(count), 0) FROM task_tallies
            WHERE workspace = $1 AND dimension = 'tag' AND name = tag AND status = 'pending'
        ))
        FROM unnest($6) AS tag
    ) AS rarest (tagged)
)
(
    SELECT priority, number, id FROM wanted
    WHERE (TABLE route) = 'walk'
    ORDER BY priority, number LIMIT $9
) UNION ALL (
    SELECT priority, number, id FROM wanted
    WHERE (TABLE route) = 'kind' AND kind = $5 AND kind NOT IN ('project', 'other')
    ORDER BY priority, number LIMIT $9
) UNION ALL (
    SELECT best.* FROM unnest(project_tree($1, $4)) AS tree (id), LATERAL (
        SELECT priority, number, id FROM wanted WHERE project = tree.id
        ORDER BY priority, number LIMIT $9
    ) AS best
    WHERE (TABLE route) = 'project'
    ORDER BY priority, number LIMIT $9
) UNION ALL (
    -- Not from `wanted`, whose conditions would draw the planner to the index of all ready tasks.
    SELECT priority, number, id
    FROM (
        SELECT *, is_ready(tasks, $2) AS ready FROM tasks
        WHERE pending_tags(status, tags) @> $6 OFFSET 0
    ) AS tagged
    WHERE (TABLE route) = 'tag' AND workspace = $1 AND ready
        AND (assigned_to IS NULL OR assigned_to = $3)
        AND ($5 IS NULL OR kind = $5)
        AND (priority, number) > ($7, $8)
    ORDER BY priority, number LIMIT $9
)
ORDER BY priority, number
