SELECT workspace, key
FROM unnest($1::text[], $2::text[]) AS connected (workspace, key)
WHERE NOT EXISTS (
    SELECT FROM keys
    WHERE (keys.workspace, keys.key) = (connected.workspace, connected.key)
      AND keys.revoked_at IS NULL
)
