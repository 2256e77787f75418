SELECT keys.*, actors.human
FROM keys JOIN actors ON (actors.workspace, actors.name) = (keys.workspace, keys.actor)
WHERE keys.workspace = $1
ORDER BY created_at, key
