SELECT
    id, status, kind, project, assignee, stuck, coalesce(overdue_at <= $3, false),
    CASE WHEN dispatchers IS NOT NULL THEN as_json(document) -> 'dispatch' -> 'usage' END,
    title, hold, coalesce(blocked_by, '{}'), coalesce(stuck_on, '{}')
FROM tasks LEFT JOIN LATERAL json_to_record(
    CASE WHEN status NOT IN ('completed', 'cancelled') THEN as_json(document) END
) AS unfinished (title text, hold text, blocked_by text[], stuck_on text[]) ON true
WHERE workspace = $1 AND project = ANY((SELECT project_tree($1, $2))::text[])
ORDER BY number
