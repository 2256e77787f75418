-- Gives the number of connections that an earlier owner could still commit through.
SELECT count(pg_terminate_backend(pid))
FROM pg_locks
WHERE locktype = 'advisory' AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND (classid, objid, objsubid) = ($1::integer::oid, $2::integer::oid, 2)
