-- Each run is unpacked once, and only the wanted replies leave the database.
SELECT run.id, reply.number - 1, reply.body
FROM (
    SELECT id, array_agg(position + 1) AS numbers
    FROM unnest($1::bigint[], $2::integer[]) AS wanted (id, position)
    GROUP BY id
) AS run, LATERAL (
    SELECT replies FROM reply_runs WHERE id = run.id OFFSET 0
) AS stored, unnest(stored.replies) WITH ORDINALITY AS reply (body, number)
WHERE reply.number = ANY(run.numbers)
