SELECT command, digest, reply_run, position FROM receipts WHERE command = ANY($1::text[])
