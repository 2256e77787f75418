SELECT events FROM event_runs
WHERE workspace = $1 AND last_seq > $2 AND last_seq <= $3
    AND ($4::text IS NULL OR last_seq = ANY(
        (SELECT event_runs FROM tasks WHERE workspace = $1 AND id = $4)::bigint[]
    ))
    AND ($5::text[] IS NULL OR types && $5)
ORDER BY last_seq
LIMIT $6
