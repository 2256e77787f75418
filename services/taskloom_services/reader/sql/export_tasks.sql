-- One statement, so that `seq` is exactly the position that the page shows.
-- A row beyond the page's count or size comes without its document, as a sign that there is more.
WITH candidates AS (
    SELECT id, number, document_bytes, document FROM tasks
    WHERE workspace = $1 AND id > $2
        -- A status that a dependency caused has no event until the resolver has been.
        AND ($3::bigint = 0 OR $3 < ANY(event_runs) OR needs_resolver)
    ORDER BY id
    LIMIT $4 + 1
), page AS (
    SELECT
        id, number,
        CASE
            WHEN row_number() OVER so_far <= $4 AND sum(document_bytes) OVER so_far <= $5
                OR row_number() OVER so_far = 1
            THEN document
        END AS document
    FROM candidates
    WINDOW so_far AS (ORDER BY id)
)
SELECT seq, number, document FROM workspaces LEFT JOIN page ON true WHERE name = $1 ORDER BY id
