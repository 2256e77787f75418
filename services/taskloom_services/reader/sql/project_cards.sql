WITH inside AS (
    SELECT id, as_json(document) -> 'depends_on' AS depends_on FROM tasks
    WHERE workspace = $1 AND (id = $3 OR project = ANY((SELECT project_tree($1, $3))::text[]))
), wanted AS (
    SELECT id FROM inside
    UNION
    SELECT json_array_elements_text(depends_on) FROM inside
)
SELECT without_texts(document, document_bytes) FROM wanted, LATERAL (
    SELECT number, document, document_bytes FROM tasks
    WHERE workspace = $1 AND id = wanted.id OFFSET 0
) AS task
ORDER BY number
LIMIT $2
