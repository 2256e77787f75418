"""What a process tells its operator: whether it is alive and ready, and its metrics."""
