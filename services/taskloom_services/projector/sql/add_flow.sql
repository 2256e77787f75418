INSERT INTO board_flow
SELECT
    workspace, date_trunc('minute', minute), status,
    sum(created), sum(entered), sum(exited), sum(seconds)
FROM unnest($1::board_flow[])
GROUP BY 1, 2, 3
ON CONFLICT (workspace, minute, status) DO UPDATE SET
    created = board_flow.created + excluded.created,
    entered = board_flow.entered + excluded.entered,
    exited = board_flow.exited + excluded.exited,
    seconds = board_flow.seconds + excluded.seconds
