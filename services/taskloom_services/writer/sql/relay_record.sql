INSERT INTO relay_positions SELECT * FROM unnest($1::text[], $2::bigint[])
ON CONFLICT (workspace) DO UPDATE SET seq = greatest(relay_positions.seq, excluded.seq)
