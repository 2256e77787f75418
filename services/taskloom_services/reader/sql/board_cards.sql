SELECT without_texts(document, document_bytes) FROM (
    SELECT number, document, document_bytes FROM tasks WHERE status = ANY($3) AND workspace = $1
    UNION ALL (
        SELECT number, document, document_bytes FROM tasks
        WHERE status = 'completed' AND workspace = $1 AND completed_at IS NOT NULL
        ORDER BY completed_at DESC
        LIMIT $4
    ) UNION ALL (
        SELECT number, document, document_bytes FROM tasks
        WHERE status = 'cancelled' AND workspace = $1
        ORDER BY number DESC
        LIMIT $4
    )
    ORDER BY number
    LIMIT $2
) AS wanted
