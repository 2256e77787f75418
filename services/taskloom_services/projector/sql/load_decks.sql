SELECT family, section, cards
FROM unnest($2::text[]) AS wanted (name), LATERAL (
    SELECT * FROM board_decks WHERE workspace = $1 AND family = wanted.name OFFSET 0
) AS deck
