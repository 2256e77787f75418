"""Backing the database up and restoring it, with Postgres's own tools."""
