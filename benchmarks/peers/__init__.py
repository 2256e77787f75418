"""Taskloom beside PgQueuer: the same scenarios, in turns, on one Postgres."""
