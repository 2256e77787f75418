-- For psql, in the transaction that restores. No writer runs yet.
SET search_path = public;

-- A launch that was waiting at the backup may have run since, so a person decides when to go on.
-- The writer words `paused` anew at its first command.
UPDATE agents SET document = (
    document::jsonb || jsonb_build_object(
        'hold', 'The server was restored from a backup.',
        'paused', jsonb_build_object(
            'brake', 'operator', 'message', name || ' is paused.', 'command', 'taskloom resume ' || name
        )
    )
)::json
WHERE document ->> 'hold' IS NULL;

INSERT INTO keys (workspace, key, secret_hash, actor, role, created_at)
SELECT fresh ->> 0, fresh ->> 1, fresh ->> 2, first_admin.actor, 'admin', now()
FROM json_array_elements(:'keys') AS fresh, LATERAL (
    SELECT actor FROM keys
    WHERE workspace = fresh ->> 0 AND role = 'admin' AND subject IS NULL
    ORDER BY revoked_at IS NOT NULL, created_at
    LIMIT 1
) AS first_admin;

ANALYZE;
