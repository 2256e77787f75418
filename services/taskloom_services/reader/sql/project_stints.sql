WITH members AS (
    SELECT left(id, -1) AS family, array_agg(id) AS ids FROM tasks
    WHERE workspace = $1 AND project = ANY((SELECT project_tree($1, $2))::text[])
    GROUP BY 1
)
SELECT card.id, stint.*
FROM members, LATERAL (
    SELECT cards FROM board_decks
    -- This spares parsing a deck in which no work has begun.
    WHERE workspace = $1 AND family = members.family AND position('"stints"' IN cards) > 0
    OFFSET 0
) AS deck,
    json_to_recordset(as_json(cards)) AS card (id text, number bigint, stints json),
    json_to_recordset(card.stints) AS stint (
        actor text, attempt integer, started_at timestamptz, ended_at timestamptz, outcome text
    )
WHERE card.id = ANY(members.ids)
ORDER BY started_at DESC, number DESC
LIMIT $3
