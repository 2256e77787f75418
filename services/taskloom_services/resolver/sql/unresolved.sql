SELECT workspace, id FROM tasks WHERE needs_resolver ORDER BY workspace, number LIMIT $1
