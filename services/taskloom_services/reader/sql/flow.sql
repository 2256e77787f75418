SELECT
    date_bin($3, minute, $2) AS start, status,
    sum(created) AS created, sum(entered) AS entered, sum(exited) AS exited, sum(seconds) AS seconds
FROM board_flow
WHERE workspace = $1 AND minute >= $2 AND minute <= $4
GROUP BY start, status
