WITH saved_cards AS (
    INSERT INTO board_cards SELECT * FROM unnest($1::board_cards[])
    ON CONFLICT (workspace, id) DO UPDATE SET
        since = excluded.since,
        title = excluded.title,
        status = excluded.status,
        priority = excluded.priority,
        kind = excluded.kind,
        project = excluded.project,
        assignee = excluded.assignee,
        reason = excluded.reason,
        overdue = excluded.overdue,
        on_hold = excluded.on_hold,
        retrying = excluded.retrying,
        stuck_on = excluded.stuck_on,
        alert = excluded.alert,
        stints = excluded.stints,
        section = excluded.section,
        place = excluded.place
)
INSERT INTO board_tallies SELECT * FROM unnest($2::board_tallies[])
ON CONFLICT (workspace, dimension, name, status)
DO UPDATE SET count = board_tallies.count + excluded.count
