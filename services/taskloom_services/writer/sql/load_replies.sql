SELECT id, replies FROM reply_runs WHERE id = ANY($1::bigint[])
