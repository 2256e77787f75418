-- From one session to the next in the index, however many entries each has.
WITH RECURSIVE found (session) AS (
    SELECT min(session) FROM transcripts WHERE workspace = $1 AND task = $2
    UNION ALL
    SELECT (
        SELECT min(session) FROM transcripts
        WHERE workspace = $1 AND task = $2 AND session > found.session
    )
    FROM found WHERE session IS NOT NULL
)
SELECT session FROM found WHERE session IS NOT NULL
