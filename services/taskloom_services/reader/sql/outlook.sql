-- One statement, so that no task can slip between "running" and "ready".
WITH RECURSIVE pool AS NOT MATERIALIZED (
    SELECT *, is_ready(tasks, $2) AS ready FROM tasks
    WHERE workspace = $1
        AND (assigned_to IS NULL OR assigned_to = $3)
        AND ($4::text IS NULL OR project = ANY((SELECT project_tree($1, $4))::text[]))
        AND ($5::text IS NULL OR kind = $5)
        AND tags @> $6::text[]
), moving (id, project) AS (
    -- What can complete with nobody stepping in, and the projects that it may complete in turn.
    SELECT id, project FROM tasks
    WHERE workspace = $1 AND (
        status IN ('claimed', 'in_progress')
        OR (status = 'failed' AND wake_at IS NOT NULL)
        OR (needs_resolver AND kind = 'project')
    )
    UNION
    SELECT outer_project.* FROM moving, LATERAL (
        SELECT id, project FROM tasks WHERE workspace = $1 AND id = moving.project OFFSET 0
    ) AS outer_project
)
SELECT
    (SELECT count(*) FROM (SELECT FROM pool WHERE ready LIMIT $7) AS first) AS ready,
    EXISTS (SELECT FROM pool WHERE status = 'failed' AND wake_at IS NOT NULL) OR EXISTS (
        SELECT FROM moving, LATERAL (
            SELECT task FROM edges WHERE workspace = $1 AND depends_on = moving.id OFFSET 0
        ) AS edge, LATERAL (
            SELECT * FROM tasks WHERE workspace = $1 AND id = edge.task OFFSET 0
        ) AS waiter
        WHERE waiter.status = 'blocked'
            -- A CASE, so that no document is parsed for a task that is not wanted anyway.
            AND CASE
                WHEN waiter.kind = 'project' OR (SELECT true FROM pool WHERE id = waiter.id) THEN (
                    SELECT hold IS NULL AND NOT EXISTS (
                        SELECT FROM unnest(blocked_by) AS awaited
                        WHERE awaited NOT IN (SELECT id FROM moving)
                    )
                    FROM json_to_record(as_json(waiter.document))
                        AS fields (hold text, blocked_by text[])
                )
            END
    ) AS upcoming,
    ARRAY(
        SELECT id FROM pool
        WHERE status IN ('claimed', 'in_progress')
            -- Few have a lease, and this spares parsing the others.
            AND position('"lease_expires_at"' IN document) > 0
            AND as_json(document) ->> 'lease_expires_at' IS NOT NULL
        LIMIT $7
    ) AS leased
