WITH actor AS (
    INSERT INTO actors (workspace, name, human, subject) VALUES ($1, $3, $4, $10)
    ON CONFLICT DO NOTHING
)
INSERT INTO keys (
    workspace, key, actor, role, secret_hash, runtime, session_id, created_at, subject, task
)
VALUES ($1, $2, $3, $5, $6, $7, $8, $9, $10, $11)
