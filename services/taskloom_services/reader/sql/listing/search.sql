-- For a search with no filter but status. A common word has thousands of hits, and the index of
-- statuses tells which of them count without a visit to each task. $21: every status does.
hits AS NOT MATERIALIZED (
    SELECT id, NULL::smallint AS priority, number FROM task_words
    WHERE workspace = $1 AND words @@ $12::tsquery
), found AS MATERIALIZED (
    SELECT * FROM hits WHERE $21::boolean
    UNION ALL
    SELECT hits.* FROM hits JOIN tasks USING (number)
    WHERE NOT $21 AND workspace = $1 AND status = ANY($3::text[])
),
