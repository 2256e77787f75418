candidates AS (
    SELECT rank, recency, first.number, document_bytes, document
    FROM (SELECT * FROM unread ORDER BY rank, recency DESC, number LIMIT $15 + 1) AS first,
        LATERAL (SELECT * FROM tasks WHERE workspace = $1 AND id = first.id OFFSET 0) AS task
),
