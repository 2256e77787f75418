saved_tasks AS (
    UPDATE tasks SET
        version = new.version,
        replaced_version = new.replaced_version,
        scheduled_at = new.scheduled_at,
        overdue_at = new.overdue_at,
        wake_at = new.wake_at,
        completed_at = new.completed_at,
        document_bytes = new.document_bytes,
        priority = new.priority,
        stuck = new.stuck,
        needs_resolver = new.needs_resolver,
        status = new.status,
        kind = new.kind,
        project = new.project,
        assigned_to = new.assigned_to,
        assignee = new.assignee,
        tags = new.tags,
        launch_for = new.launch_for,
        dispatchers = new.dispatchers,
        event_runs = tasks.event_runs || new.event_runs,
        document = new.document
    -- By ctid, so that the only plan is a probe for each task, however small the table once was.
    FROM unnest({0}::tasks[]) AS new
    WHERE tasks.ctid = (SELECT ctid FROM tasks WHERE workspace = new.workspace AND id = new.id)
        AND tasks.version = new.replaced_version
    RETURNING 1
), tasks_swapped AS (
    SELECT require_swapped(count(*), cardinality({0})) FROM saved_tasks
)
