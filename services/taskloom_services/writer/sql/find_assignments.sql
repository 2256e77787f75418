-- The tasks that wait for an actor to work on them, or to review them.
SELECT id FROM tasks
WHERE workspace = $1 AND (
    (status IN ('pending', 'blocked') AND assigned_to = $2)
    OR (status = 'in_review' AND document ->> 'reviewer' = $2)
)
ORDER BY number
