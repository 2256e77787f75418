-- The row lock lets any number of projectors run side by side.
INSERT INTO boards (workspace) VALUES ($1)
ON CONFLICT (workspace) DO UPDATE SET seq = boards.seq
RETURNING seq, reset_seq, snapshot, (SELECT seq FROM workspaces WHERE name = $1) AS head
