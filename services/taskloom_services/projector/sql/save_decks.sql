WITH emptied AS (
    DELETE FROM board_decks WHERE ctid = ANY(ARRAY(
        SELECT (
            SELECT ctid FROM board_decks
            WHERE (workspace, family, section) = (gone.workspace, gone.family, gone.section)
        )
        FROM unnest($1::board_decks[]) AS gone
    ))
)
INSERT INTO board_decks SELECT * FROM unnest($2::board_decks[])
ON CONFLICT (workspace, family, section) DO UPDATE SET place = excluded.place, cards = excluded.cards
WHERE board_decks.cards <> excluded.cards
