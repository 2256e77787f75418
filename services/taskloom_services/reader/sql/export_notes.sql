-- A row beyond the page's count or size comes without its text, as a sign that there is more.
SELECT
    seq, task, kind, actor, attempt, created_at,
    CASE
        WHEN row_number() OVER so_far <= $4 AND sum(octet_length(text) + 32) OVER so_far <= $5
            OR row_number() OVER so_far = 1
        THEN text
    END AS text
FROM notes
WHERE workspace = $1 AND (task, seq) > ($2, $3)
WINDOW so_far AS (ORDER BY task, seq)
ORDER BY task, seq
LIMIT $4 + 1
