SELECT
    name, settings, seq, next_number, highest_number,
    -- A day of margin, since the writer goes by its own clock.
    (
        SELECT max(scheduled_at) FROM tasks
        WHERE status = 'pending' AND scheduled_at > now() - interval '1 day' AND workspace = $1
    ) AS scheduled_until,
    ARRAY(SELECT (name, human, subject) FROM actors WHERE workspace = $1) AS actors,
    ARRAY(
        SELECT key FROM keys WHERE workspace = $1 AND role = 'admin' AND revoked_at IS NULL
    ) AS admin_keys
FROM workspaces
WHERE name = $1
