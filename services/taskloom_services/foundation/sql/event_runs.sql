SELECT last_seq, events FROM event_runs
WHERE workspace = $1 AND last_seq > $2
ORDER BY last_seq
LIMIT $3
