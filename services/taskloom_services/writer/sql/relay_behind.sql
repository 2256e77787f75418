SELECT name, coalesce(relayed.seq, 0)
FROM workspaces LEFT JOIN relay_positions AS relayed ON relayed.workspace = name
WHERE partition = $1 AND workspaces.seq > coalesce(relayed.seq, 0)
