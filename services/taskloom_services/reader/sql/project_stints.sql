SELECT tasks.id, actor, attempt, started_at, ended_at, outcome
FROM tasks, LATERAL (
    SELECT stints FROM board_cards WHERE workspace = $1 AND id = tasks.id OFFSET 0
) AS card, unnest(card.stints)
WHERE workspace = $1 AND project = ANY((SELECT project_tree($1, $2))::text[])
ORDER BY started_at DESC, number DESC
LIMIT $3
