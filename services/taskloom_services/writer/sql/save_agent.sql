WITH actor AS (
    INSERT INTO actors (workspace, name, human) VALUES ($1, $2, false) ON CONFLICT DO NOTHING
)
INSERT INTO agents VALUES ($1, $2, $3)
ON CONFLICT (workspace, name) DO UPDATE SET document = excluded.document
