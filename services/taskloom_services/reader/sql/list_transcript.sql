SELECT entry FROM transcripts
WHERE workspace = $1 AND task = $2 AND session = $3 AND number > $4
ORDER BY number
LIMIT $5
