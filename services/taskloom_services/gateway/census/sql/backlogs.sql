SELECT
    (SELECT count(*) FROM (SELECT FROM tasks WHERE needs_resolver LIMIT $1) AS unresolved),
    (SELECT count(*) FROM (SELECT FROM tasks WHERE launch_for IS NOT NULL LIMIT $1) AS unlaunched),
    (SELECT greatest(extract(epoch FROM now() - min(wake_at)), 0)::float FROM tasks)
