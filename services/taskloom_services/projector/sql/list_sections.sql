-- A deck has the place of its first card, so a section's first n cards are in its first n decks.
SELECT section, cards
FROM unnest($2::text[], $3::integer[]) AS wanted (name, most), LATERAL (
    SELECT * FROM board_decks
    WHERE section = wanted.name AND workspace = $1 AND place IS NOT NULL
    ORDER BY place
    LIMIT wanted.most
) AS deck
