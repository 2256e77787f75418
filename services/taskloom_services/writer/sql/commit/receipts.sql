reply_run AS (
    INSERT INTO reply_runs (created_at, commands, replies)
    VALUES (now(), {0}::text[], {2}::bytea[])
    RETURNING id
), new_receipts AS (
    INSERT INTO receipts (reply_run, digest, position, command)
    SELECT reply_run.id, digest, number - 1, command
    FROM reply_run, unnest({0}::text[], {1}::bigint[]) WITH ORDINALITY AS new (command, digest, number)
)
