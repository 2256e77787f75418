SELECT keys.*,
    (SELECT human FROM actors WHERE workspace = $1 AND name = keys.actor),
    (SELECT seq FROM workspaces WHERE name = $1)
FROM keys
WHERE keys.workspace = $1 AND keys.key = $2
