new_edges AS (
    INSERT INTO edges SELECT * FROM unnest({0}::edges[])
)
