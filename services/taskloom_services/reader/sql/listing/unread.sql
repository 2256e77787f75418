-- What comes after the cursor. Every list is ordered by `rank, recency DESC, number`.
unread AS NOT MATERIALIZED (
    SELECT
        *,
        CASE WHEN $4 THEN priority END AS rank,
        CASE WHEN $20::boolean THEN number END AS recency
    FROM <source>
    WHERE CASE
        WHEN NOT $20 AND $4 THEN (priority, number) > ($13::smallint, $14::bigint)
        WHEN NOT $20 THEN number > $14
        WHEN $14 = 0 THEN true
        WHEN $4 THEN (priority, -number) > ($13, -$14)
        ELSE number < $14
    END
),
