SELECT workspace, id, wake_at
FROM tasks
WHERE wake_at <= $1::timestamptz + make_interval(secs => $2) AND workspace <> ALL($3::text[])
ORDER BY wake_at
LIMIT $4
