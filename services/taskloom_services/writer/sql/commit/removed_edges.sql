removed_edges AS (
    DELETE FROM edges WHERE ctid = ANY(ARRAY(
        SELECT (
            SELECT ctid FROM edges
            WHERE (workspace, depends_on, task) = (gone.workspace, gone.depends_on, gone.task)
        )
        FROM unnest({0}::edges[]) AS gone
    ))
)
