-- The latest few of each group, so that chatter never crowds out a failure or a review.
SELECT latest.*
FROM (VALUES ('{failure}'::text[]), ('{feedback}'), ('{note,summary,hold}')) AS groups (kinds),
    LATERAL (
        SELECT * FROM notes
        WHERE workspace = $1 AND task = $2 AND kind = ANY(groups.kinds)
        ORDER BY seq DESC
        LIMIT $3
    ) AS latest
ORDER BY seq
