-- Walks up from a task to everything that it waits for, and keeps the tasks that may have a cause
-- of their own. Those that are likely to need somebody come first.
WITH RECURSIVE upstream (id) AS (
    SELECT $2::text COLLATE "C"
    UNION
    SELECT awaited.id
    FROM upstream, LATERAL (
        SELECT * FROM tasks WHERE workspace = $1 AND id = upstream.id OFFSET 0
    ) AS task, LATERAL (
        SELECT json_array_elements_text(as_json(task.document) -> 'blocked_by') COLLATE "C"
        WHERE task.status = 'blocked'
        UNION ALL
        SELECT id FROM tasks
        WHERE task.kind = 'project' AND task.status IN ('pending', 'blocked')
            AND project = task.id AND workspace = $1 AND status NOT IN ('completed', 'cancelled')
    ) AS awaited (id)
), roots AS (
    SELECT task.id, task.document, task.status, count(*) OVER () AS total
    FROM upstream, LATERAL (
        SELECT * FROM tasks WHERE workspace = $1 AND id = upstream.id OFFSET 0
    ) AS task
    WHERE CASE
        WHEN task.id = $2 AND task.dispatchers <> '{}' THEN true
        WHEN task.status IN ('completed', 'cancelled') THEN task.status = 'cancelled'
        WHEN task.kind = 'project' THEN (
            SELECT completed + cancelled = total
            FROM json_to_record(as_json(task.document) -> 'progress')
                AS progress (total integer, completed integer, cancelled integer)
        )
        ELSE task.status <> 'blocked' OR task.wake_at IS NOT NULL
            OR as_json(task.document) ->> 'hold' IS NOT NULL
    END
    ORDER BY
        array_position('{failed,cancelled,blocked,in_review,in_progress,claimed}', task.status),
        task.number
    LIMIT $3
)
SELECT document, total, (
    SELECT text FROM notes
    WHERE roots.status = 'failed' AND workspace = $1 AND task = roots.id AND kind = 'failure'
    ORDER BY seq DESC
    LIMIT 1
) AS failure, roots.status = 'in_progress' AND EXISTS (
    SELECT FROM notes
    WHERE workspace = $1 AND task = roots.id AND kind = 'feedback'
        AND attempt = (as_json(roots.document) ->> 'attempt')::integer
) AS rejected
FROM roots
