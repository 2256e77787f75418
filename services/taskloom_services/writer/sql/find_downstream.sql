-- The rows that a check for cycles will walk through, fetched ahead in one go.
-- `held` is false for a project that was reached from a member, which holds its others back no more.
WITH RECURSIVE reached (id, held) AS (
    SELECT id COLLATE "C", true FROM unnest($2::text[]) AS id
    UNION
    SELECT next.* FROM reached, LATERAL (
        SELECT task, true FROM edges WHERE workspace = $1 AND depends_on = reached.id
        UNION ALL
        SELECT id, true FROM tasks WHERE reached.held AND project = reached.id AND workspace = $1
        UNION ALL
        -- A subquery, or the test for null below would draw the planner to the index of projects.
        SELECT (SELECT project FROM tasks WHERE workspace = $1 AND id = reached.id), false
    ) AS next (id, held)
    WHERE next.id IS NOT NULL
)
SELECT array_agg(DISTINCT id) FROM reached
