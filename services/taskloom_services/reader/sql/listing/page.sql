-- A row beyond the page's count or size comes without its document, as a sign that there is more.
page AS (
    SELECT
        row_number() OVER so_far AS place,
        CASE
            WHEN row_number() OVER so_far <= $21 AND sum(document_bytes) OVER so_far <= $16
                OR row_number() OVER so_far = 1
            THEN document
        END AS document
    FROM candidates
    WINDOW so_far AS (ORDER BY rank, recency DESC, number)
)
SELECT total, document FROM counted LEFT JOIN page ON true ORDER BY place
