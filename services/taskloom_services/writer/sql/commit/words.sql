saved_words AS (
    INSERT INTO task_words SELECT workspace, id, number, words::tsvector FROM unnest({0}::task_text[])
    ON CONFLICT (workspace, number) DO UPDATE SET words = excluded.words
)
