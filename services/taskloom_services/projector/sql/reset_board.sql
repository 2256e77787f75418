WITH no_decks AS (
    DELETE FROM board_decks WHERE workspace = $1
), no_flow AS (
    DELETE FROM board_flow WHERE workspace = $1
), no_tallies AS (
    DELETE FROM board_tallies WHERE workspace = $1
)
UPDATE boards SET seq = 0, reset_seq = $2, snapshot = NULL WHERE workspace = $1
