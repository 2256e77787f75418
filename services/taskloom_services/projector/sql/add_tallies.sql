INSERT INTO board_tallies SELECT * FROM unnest($1::board_tallies[])
ON CONFLICT (workspace, dimension, name, status)
DO UPDATE SET count = board_tallies.count + excluded.count
