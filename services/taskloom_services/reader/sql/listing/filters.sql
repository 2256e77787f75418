-- The start of every list. It is planned for each call, so a filter that is null costs nothing.
WITH excluded AS (
    SELECT array_agg(id) AS ids
    FROM unnest($18::text[]) AS root, unnest(project_tree($1, root)) AS id
), filtered AS NOT MATERIALIZED (
    SELECT *, is_ready(tasks, $2) AS ready FROM tasks
    WHERE workspace = $1
        AND ($5::boolean IS NULL OR stuck = $5)
        AND ($6::boolean IS NULL OR (overdue_at IS NOT NULL AND overdue_at <= $2) = $6)
        AND ($7::smallint[] IS NULL OR priority = ANY($7))
        AND ($8::text[] IS NULL OR kind = ANY($8))
        AND ($9::text IS NULL OR assignee = $9)
        AND ($10::text IS NULL OR project = ANY((SELECT project_tree($1, $10))::text[]))
        AND ($11::text[] IS NULL OR <tagged>)
        AND ($12::text IS NULL OR (
            SELECT words @@ $12::tsquery FROM task_words
            WHERE workspace = $1 AND number = tasks.number
        ))
        AND ($17::boolean IS NULL OR (assignee IS NULL) = $17)
), matches AS NOT MATERIALIZED (
    SELECT * FROM filtered
    WHERE ($4::boolean IS NULL OR ready = $4)
        AND ($18 IS NULL OR id <> ALL($18) AND (
            project IS NULL OR project <> ALL((SELECT ids FROM excluded)::text[])
        ))
        AND ($19::timestamptz IS NULL OR completed_at >= $19)
),
