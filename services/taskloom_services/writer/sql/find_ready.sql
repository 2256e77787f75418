-- One branch runs: the one whose index suits the filters.
WITH wanted AS NOT MATERIALIZED (
    SELECT *, ctid FROM tasks
    WHERE workspace = $1
        AND is_ready(tasks, $2)
        AND (assigned_to IS NULL OR assigned_to = $3)
        AND ($5::text IS NULL OR kind = $5)
        AND tags @> $6::text[]
        AND (priority, number) > ($7::smallint, $8::bigint)
), route (name) AS MATERIALIZED (
    SELECT CASE
        WHEN $4::text IS NOT NULL THEN 'project'
        -- The index of tags has no order. For a common tag, a walk in order is done sooner.
        WHEN EXISTS (
            SELECT FROM unnest($6) AS tag
            WHERE 500 > (
                SELECT coalesce(sum(count), 0) FROM task_tallies
                WHERE workspace = $1 AND dimension = 'tag' AND name = tag AND status = 'pending'
            )
        ) THEN 'tag'
        WHEN $5 <> 'other' THEN 'kind'
        ELSE 'walk'
    END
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
    SELECT priority, number, id FROM wanted
    WHERE (TABLE route) = 'tag'
        AND ctid = ANY(ARRAY(SELECT ctid FROM tasks WHERE pending_tags(status, tags) @> $6))
    ORDER BY priority, number LIMIT $9
)
ORDER BY priority, number
