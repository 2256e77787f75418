-- With its start, because a Postgres that has started again may give out the same pid.
SELECT pid, backend_start
FROM pg_locks JOIN pg_stat_activity AS holder USING (pid)
WHERE locktype = 'advisory' AND granted
    AND holder.datname = current_database()
    AND (classid, objid, objsubid) = ($1::integer::oid, $2::integer::oid, 2)
