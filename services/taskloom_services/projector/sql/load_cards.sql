SELECT
    number, since, id, title, status, priority, kind, project, assignee, reason,
    overdue, on_hold, retrying, stuck_on, alert, stints
FROM unnest($2::text[]) AS wanted (task),
    LATERAL (SELECT * FROM board_cards WHERE workspace = $1 AND id = wanted.task OFFSET 0) AS card
