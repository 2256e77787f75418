-- A dispatcher's own tasks, then the best of those that each of its agents has a slot for.
SELECT as_json(document) -> 'dispatch' FROM tasks
WHERE workspace = $1 AND dispatchers <> '{}' AND $2 = ANY(dispatchers)
UNION ALL
SELECT startable.* FROM unnest($3::text[], $4::integer[], $5::boolean[])
    AS agent (name, free_slots, reviews_only),
LATERAL (
    SELECT as_json(document) -> 'dispatch' FROM tasks
    WHERE launch_for = agent.name AND workspace = $1
        AND (status = 'in_review' OR NOT agent.reviews_only)
    ORDER BY priority, number
    LIMIT agent.free_slots
) AS startable
