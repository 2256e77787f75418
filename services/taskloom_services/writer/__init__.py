"""The command handler: the only service that changes a task."""
