SELECT workspace, key, not_after
FROM browser_passes AS pass JOIN keys USING (workspace, key)
WHERE pass.secret_hash = $1 AND purpose = $2 AND expires_at > now() AND revoked_at IS NULL
    -- Revoking one key of a sign-on subject stops its others too.
    AND NOT EXISTS (
        SELECT FROM keys AS other
        WHERE other.workspace = keys.workspace AND other.subject = keys.subject
            AND other.revoked_at IS NOT NULL AND other.session_id IS NULL
    )
