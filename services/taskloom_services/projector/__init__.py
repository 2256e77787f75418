"""Keeps each workspace's board, and its DASHBOARD.md, in step with the log."""
