-- The tasks that wait for an actor to work on them, or to review them.
-- An assigned task has an assignee, and saying so allows the small index of those that wait.
SELECT id FROM (
    (
        SELECT workspace, number, id FROM tasks
        WHERE status IN ('pending', 'blocked') AND assignee IS NOT NULL AND assigned_to = $2
        ORDER BY assignee
        OFFSET 0
    )
    UNION ALL
    SELECT workspace, number, id FROM tasks
    WHERE status = 'in_review' AND workspace = $1 AND as_json(document) ->> 'reviewer' = $2
) AS waiting
WHERE workspace = $1
ORDER BY number
