-- A writer keeps a connection of this name for each partition. The owner's holds a lock.
SELECT partition,
    count(pid) FILTER (WHERE owns) AS owners,
    count(pid) FILTER (WHERE NOT owns) AS standbys
FROM generate_series(0, $1::integer - 1) AS partition
LEFT JOIN (
    SELECT pid, application_name,
        pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted) AS owns
    FROM pg_stat_activity
    WHERE datname = current_database()
) AS connections ON application_name = 'taskloom writer ' || partition
GROUP BY partition
