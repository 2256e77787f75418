new_events AS (
    INSERT INTO event_runs SELECT * FROM unnest({0}::event_runs[])
)
