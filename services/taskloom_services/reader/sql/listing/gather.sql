found AS MATERIALIZED (
    SELECT id, priority, number FROM matches WHERE status = ANY($3::text[])
),
