-- A revocation outlasts a change of name or role, or its subject could shed it. That of a session's
-- key stops only that session. There is no row for an unknown workspace.
SELECT
    EXISTS (SELECT FROM keys WHERE workspace = $1 AND key = $3 AND subject = $2) AS has_key,
    EXISTS (
        SELECT FROM keys
        WHERE workspace = $1 AND subject = $2 AND revoked_at IS NOT NULL
            AND (session_id IS NULL OR (runtime IS NOT DISTINCT FROM $4 AND session_id = $5))
    ) AS revoked
FROM workspaces
WHERE name = $1
