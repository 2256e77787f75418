WITH expired AS (
    DELETE FROM browser_passes WHERE expires_at < now()
)
INSERT INTO browser_passes (secret_hash, purpose, workspace, key, not_after, expires_at)
VALUES ($1, $2, $3, $4, $5, $6)
