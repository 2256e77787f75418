counted (total) AS (
    SELECT count(*) FROM candidates
),
