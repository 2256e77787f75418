WITH old_entries AS (
    DELETE FROM transcripts
    WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM transcripts WHERE stored_at < now() - $1::interval
        ORDER BY stored_at
        LIMIT 1000
    ))
    RETURNING 1
)
SELECT count(*) FROM old_entries
