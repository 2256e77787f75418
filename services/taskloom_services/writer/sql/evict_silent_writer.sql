-- Only a writer that keeps Postgres waiting is silent. One that waits for Postgres is not.
SELECT pg_terminate_backend(pid)
FROM pg_locks JOIN pg_stat_activity AS holder USING (pid)
WHERE locktype = 'advisory' AND granted
    AND holder.datname = current_database()
    AND (classid, objid, objsubid) = ($1::integer::oid, $2::integer::oid, 2)
    AND holder.wait_event_type = 'Client'
    AND holder.state_change < clock_timestamp() - make_interval(secs => $3)
