"""Handing a command's trace on to the launches that it causes."""

from taskloom.launch import LaunchState
from taskloom_services.writer.decisions.turn import Turn


def trace_launches(turn: Turn) -> None:
    """A launch belongs to the command that queued it, or to a later one that let it start."""
    for task in turn.drafts:
        stored = turn.ledger.tasks.get(task.id)
        was_due = {launch.id: launch.due for launch in stored.launches} if stored else {}
        for launch in task.launches:
            is_caused = launch.id not in was_due or (launch.due and not was_due[launch.id])
            if is_caused and launch.state is LaunchState.QUEUED:
                launch.traceparent = turn.traceparent
