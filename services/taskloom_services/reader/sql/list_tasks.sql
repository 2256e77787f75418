-- Planned for each call, so a filter that is null costs nothing.
-- A row beyond the page's count or size comes without its document, as a sign that there is more.
WITH found_by_search AS (
    SELECT array_agg(id) AS ids FROM task_words WHERE workspace = $1 AND words @@ $12::text::tsquery
), excluded AS (
    SELECT array_agg(id) AS ids
    FROM unnest($18::text[]) AS root, unnest(project_tree($1, root)) AS id
), matches AS NOT MATERIALIZED (
    SELECT * FROM tasks
    WHERE workspace = $1
        AND ($4::boolean IS NULL OR is_ready(tasks, $2) = $4)
        AND ($5::boolean IS NULL OR stuck = $5)
        AND ($6::boolean IS NULL OR (overdue_at IS NOT NULL AND overdue_at <= $2) = $6)
        AND ($7::smallint[] IS NULL OR priority = ANY($7))
        AND ($8::text[] IS NULL OR kind = ANY($8))
        AND ($9::text IS NULL OR assignee = $9)
        AND ($10::text IS NULL OR project = ANY((SELECT project_tree($1, $10))::text[]))
        AND ($11::text[] IS NULL OR tags @> $11)
        AND ($12 IS NULL OR id = ANY((SELECT ids FROM found_by_search)::text[]))
        AND ($17::boolean IS NULL OR (assignee IS NULL) = $17)
        AND ($18 IS NULL OR id <> ALL($18) AND (
            project IS NULL OR project <> ALL((SELECT ids FROM excluded)::text[])
        ))
        AND ($19::timestamptz IS NULL OR completed_at >= $19)
), candidates AS (
    SELECT first.*
    FROM unnest($3::text[]) AS wanted (status), LATERAL (
        SELECT priority, number, document_bytes, document FROM matches
        WHERE status = wanted.status
            AND CASE
                WHEN NOT $20::boolean AND $4 THEN (priority, number) > ($13::smallint, $14::bigint)
                WHEN NOT $20 THEN number > $14
                WHEN $14 = 0 THEN true
                WHEN $4 THEN (priority, -number) > ($13, -$14)
                ELSE number < $14
            END
        ORDER BY CASE WHEN $4 THEN priority END, CASE WHEN $20 THEN number END DESC, number
        LIMIT $15 + 1
    ) AS first
    ORDER BY CASE WHEN $4 THEN priority END, CASE WHEN $20 THEN number END DESC, number
    LIMIT $15 + 1
), page AS (
    SELECT
        priority, number, row_number() OVER so_far AS place,
        CASE
            WHEN row_number() OVER so_far <= $15 AND sum(document_bytes) OVER so_far <= $16
                OR row_number() OVER so_far = 1
            THEN document
        END AS document
    FROM candidates
    WINDOW so_far AS (ORDER BY CASE WHEN $4 THEN priority END, CASE WHEN $20 THEN number END DESC, number)
)
SELECT total, priority, number, document
FROM (SELECT count(*) FROM matches WHERE status = ANY($3)) AS counted (total) LEFT JOIN page ON true
ORDER BY place
