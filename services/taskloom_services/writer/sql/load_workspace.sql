SELECT
    name, settings, seq, next_number, highest_number,
    ARRAY(SELECT (name, human, subject) FROM actors WHERE workspace = $1) AS actors,
    ARRAY(
        SELECT key FROM keys WHERE workspace = $1 AND role = 'admin' AND revoked_at IS NULL
    ) AS admin_keys
FROM workspaces
WHERE name = $1
