new_tasks AS (
    INSERT INTO tasks SELECT * FROM unnest({0}::tasks[])
)
