new_notes AS (
    INSERT INTO notes SELECT * FROM unnest({0}::notes[])
)
