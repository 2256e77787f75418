-- The row lock lets any number of projectors run side by side.
INSERT INTO boards (workspace) VALUES ($1)
ON CONFLICT (workspace) DO UPDATE SET seq = boards.seq
RETURNING
    seq, reset_seq, snapshot,
    (SELECT seq FROM workspaces WHERE name = $1) AS head,
    -- Looked for ahead, because a damaged board may never get as far as the event that asks.
    (
        SELECT coalesce(max(last_seq), 0) FROM event_runs
        WHERE workspace = $1 AND 'board.reset' = ANY(types)
    ) AS asked_reset_seq
