-- Ids rise with time, so only the first few runs need a look.
WITH old_runs AS (
    DELETE FROM reply_runs
    WHERE id = ANY(ARRAY(SELECT id FROM reply_runs ORDER BY id LIMIT 100))
        AND created_at < now() - $1::interval
    RETURNING commands
), old_receipts AS (
    DELETE FROM receipts WHERE command = ANY(ARRAY(SELECT unnest(commands) FROM old_runs))
)
SELECT count(*) FROM old_runs
