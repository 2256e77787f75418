SELECT
    section,
    (SELECT status FROM board_cards WHERE workspace = $1 AND id = card.stuck_on[1]),
    number, since, id, title, status, priority, kind, project, assignee, reason,
    overdue, on_hold, retrying, stuck_on, alert
FROM unnest($2::text[], $3::integer[]) AS wanted (name, most), LATERAL (
    SELECT * FROM board_cards
    WHERE section = wanted.name AND workspace = $1
    ORDER BY place
    LIMIT wanted.most
) AS card
ORDER BY place
