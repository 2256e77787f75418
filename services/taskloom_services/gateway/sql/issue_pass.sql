WITH expired AS (
    DELETE FROM browser_passes WHERE expires_at < now()
), surplus AS (
    -- So that one key cannot fill the table.
    DELETE FROM browser_passes WHERE secret_hash IN (
        SELECT secret_hash FROM browser_passes
        WHERE workspace = $3 AND key = $4 AND purpose = $2 AND expires_at >= now()
        ORDER BY expires_at DESC
        OFFSET 99
    )
)
INSERT INTO browser_passes (secret_hash, purpose, workspace, key, not_after, expires_at)
VALUES ($1, $2, $3, $4, $5, $6)
