SELECT name
FROM workspaces LEFT JOIN boards ON boards.workspace = name
WHERE boards.seq IS DISTINCT FROM workspaces.seq
