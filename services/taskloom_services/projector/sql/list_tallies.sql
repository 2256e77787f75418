SELECT dimension, name, status, count FROM board_tallies
WHERE workspace = $1 AND dimension IN ('priority', 'agent', 'attention') AND count <> 0
UNION ALL
SELECT dimension, name, status, count FROM board_tallies
WHERE workspace = $1 AND dimension = 'project' AND name = ANY($2)
