WITH positions (consumer, workspace, seq, head) AS (
    SELECT 'relay', name, coalesce(relayed.seq, 0), workspaces.seq
    FROM workspaces LEFT JOIN relay_positions AS relayed ON relayed.workspace = name
    UNION ALL
    SELECT 'projector', name, coalesce(boards.seq, 0), workspaces.seq
    FROM workspaces LEFT JOIN boards ON boards.workspace = name
)
SELECT consumer,
    sum(greatest(head - seq, 0))::bigint AS events,
    greatest(extract(epoch FROM now() - min(oldest.at)), 0)::float AS seconds
FROM positions
LEFT JOIN LATERAL (
    SELECT (as_json(events) -> 0 ->> 'time')::timestamptz AS at
    FROM event_runs
    WHERE head > seq AND event_runs.workspace = positions.workspace AND last_seq > seq
    ORDER BY last_seq
    LIMIT 1
) AS oldest ON true
GROUP BY consumer
