-- One batch. A task or a workspace that is not at the version the writer read fails all of it.
WITH moved_workspaces AS (
    UPDATE workspaces
    SET seq = moved.seq, next_number = moved.next_number, partition = moved.partition
    FROM unnest($1::workspace_move[]) AS moved
    WHERE workspaces.name = moved.name AND workspaces.seq = moved.replaced_seq
    RETURNING 1
), saved_tasks AS (
    INSERT INTO tasks SELECT * FROM unnest($2::tasks[])
    ON CONFLICT (workspace, id) DO UPDATE SET
        version = excluded.version,
        replaced_version = excluded.replaced_version,
        scheduled_at = excluded.scheduled_at,
        overdue_at = excluded.overdue_at,
        wake_at = excluded.wake_at,
        document_bytes = excluded.document_bytes,
        priority = excluded.priority,
        stuck = excluded.stuck,
        needs_resolver = excluded.needs_resolver,
        status = excluded.status,
        kind = excluded.kind,
        project = excluded.project,
        assigned_to = excluded.assigned_to,
        assignee = excluded.assignee,
        tags = excluded.tags,
        launch_for = excluded.launch_for,
        dispatchers = excluded.dispatchers,
        event_runs = tasks.event_runs || excluded.event_runs,
        document = excluded.document,
        completed_at = excluded.completed_at
    WHERE tasks.version = excluded.replaced_version
    RETURNING 1
), added_edges AS (
    INSERT INTO edges SELECT * FROM unnest($3::edges[])
), removed_edges AS (
    DELETE FROM edges WHERE ctid = ANY(ARRAY(
        SELECT (
            SELECT ctid FROM edges
            WHERE (workspace, depends_on, task) = (gone.workspace, gone.depends_on, gone.task)
        )
        FROM unnest($4::edges[]) AS gone
    ))
), added_notes AS (
    INSERT INTO notes SELECT * FROM unnest($5::notes[])
), added_events AS (
    INSERT INTO event_runs SELECT * FROM unnest($6::event_runs[])
), saved_words AS (
    INSERT INTO task_words SELECT workspace, id, number, words::tsvector FROM unnest($7::task_text[])
    ON CONFLICT (workspace, number) DO UPDATE SET words = excluded.words
), tallied AS (
    INSERT INTO task_tallies SELECT * FROM unnest($11::task_tallies[])
    ON CONFLICT (workspace, dimension, name, status, kind, priority)
    DO UPDATE SET count = task_tallies.count + excluded.count
), reply_run AS (
    INSERT INTO reply_runs (created_at, commands, replies)
    VALUES (now(), $8::text[], $10::bytea[])
    RETURNING id
), added_receipts AS (
    INSERT INTO receipts (reply_run, digest, position, command)
    SELECT reply_run.id, digest, number - 1, command
    FROM reply_run, unnest($8::text[], $9::bigint[]) WITH ORDINALITY AS new (command, digest, number)
)
SELECT require_swapped(
    (SELECT count(*) FROM moved_workspaces) + (SELECT count(*) FROM saved_tasks),
    cardinality($1) + cardinality($2)
)
