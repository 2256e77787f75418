counted (total) AS (
    SELECT count(*) FROM found
),
