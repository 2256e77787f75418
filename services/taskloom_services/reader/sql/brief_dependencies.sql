SELECT document
FROM unnest($2::text[]) WITH ORDINALITY AS wanted (id, place),
    LATERAL (SELECT document FROM tasks WHERE workspace = $1 AND id = wanted.id OFFSET 0) AS found
ORDER BY place
