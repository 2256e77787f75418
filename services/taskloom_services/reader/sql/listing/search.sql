-- Every match of a search. $23: there is no other filter, so no task needs a visit.
-- The index is asked only for $24, as it would first collect every task that has a common word.
hits AS NOT MATERIALIZED (
    SELECT id, NULL::smallint AS priority, number FROM task_words
    WHERE workspace = $1 AND words @@ $24::text::tsquery AND ts_match_vq(words, $22::text::tsquery)
), found AS MATERIALIZED (
    SELECT * FROM hits WHERE $23::boolean
    UNION ALL
    SELECT id, matches.priority, number FROM hits JOIN matches USING (id, number)
    WHERE NOT $23 AND status = ANY($3::text[])
),
