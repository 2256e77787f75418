tallied AS (
    INSERT INTO task_tallies SELECT * FROM unnest({0}::task_tallies[])
    ON CONFLICT (workspace, dimension, name, status, kind, priority)
    DO UPDATE SET count = task_tallies.count + excluded.count
)
