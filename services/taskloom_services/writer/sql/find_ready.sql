SELECT priority, number, id
FROM tasks
WHERE workspace = $1
    AND is_ready(tasks, $2)
    AND (assigned_to IS NULL OR assigned_to = $3)
    AND ($4::text IS NULL OR project = ANY((SELECT project_tree($1, $4))::text[]))
    AND ($5::text IS NULL OR kind = $5)
    AND tags @> $6::text[]
    AND (priority, number) > ($7::smallint, $8::bigint)
ORDER BY priority, number
LIMIT $9
