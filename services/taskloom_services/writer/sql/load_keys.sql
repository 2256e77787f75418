SELECT found.*, (SELECT human FROM actors WHERE workspace = $1 AND name = found.actor)
FROM unnest($2::text[]) AS wanted (key),
    LATERAL (SELECT * FROM keys WHERE workspace = $1 AND key = wanted.key OFFSET 0) AS found
