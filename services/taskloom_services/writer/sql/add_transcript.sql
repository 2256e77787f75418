INSERT INTO transcripts
SELECT $1, $2, $3, number, entry FROM unnest($4::bigint[], $5::json[]) AS new (number, entry)
