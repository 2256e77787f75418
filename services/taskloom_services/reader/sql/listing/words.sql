-- For a common word and no other filter. This is `@@` as a function, which the planner cannot take
-- to the index of words: that would collect every match before it gave the first.
found AS NOT MATERIALIZED (
    SELECT id, NULL::smallint AS priority, number FROM task_words
    WHERE workspace = $1 AND ts_match_vq(words, $22::text::tsquery) AND $3::text[] IS NOT NULL
),
