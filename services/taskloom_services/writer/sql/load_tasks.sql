-- OFFSET 0 keeps this a probe for each id, whatever the planner believes of the table's size.
SELECT
    found.document,
    ARRAY(SELECT task FROM edges WHERE workspace = $1 AND depends_on = found.id) AS dependents,
    CASE WHEN found.kind = 'project' THEN
        ARRAY(SELECT id FROM tasks WHERE project = found.id AND workspace = $1)
    END AS members
FROM unnest($2::text[]) AS wanted (id),
    LATERAL (SELECT * FROM tasks WHERE workspace = $1 AND id = wanted.id OFFSET 0) AS found
