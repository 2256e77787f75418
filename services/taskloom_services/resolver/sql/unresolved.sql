SELECT workspace, id FROM tasks
WHERE needs_resolver AND workspace <> ALL($1::text[])
ORDER BY workspace, number
LIMIT $2
