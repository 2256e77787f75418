"""Changing who a task is assigned to, which waits for the old session to be settled."""

from taskloom.launch import LaunchState, Purpose, Replacement
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions.guards import check_replacement
from taskloom_services.writer.decisions.turn import Turn


def reassign(turn: Turn, task: Record, actor: str | None) -> None:
    if task.dispatch is not None:
        check_replacement(task, actor)
        hurry(turn, task)
        launch = task.dispatch.current(Purpose.WORK)
        if launch and launch.state is not LaunchState.QUEUED and launch.agent != actor:
            task.dispatch.replacement = Replacement(actor)
        if task.dispatch.replacement is not None:
            return
    hand_over(turn, task, actor)


def hand_over(turn: Turn, task: Record, actor: str | None) -> None:
    if task.assignee == task.assigned_to:
        task.assignee = actor
    task.assigned_to = actor
    turn.emit(
        "task.assigned",
        task,
        assigned_to=task.assigned_to,
        reviewer=task.reviewer,
        review_required=task.review_required,
    )


def hurry(turn: Turn, task: Record) -> Record:
    """Somebody asked again, so whatever is backing off is tried now."""
    if any(launch.error and not launch.is_over for launch in task.launches):
        task = turn.edit(task)
        for launch in task.launches:
            launch.forget_failures()
            if launch.state is LaunchState.QUEUED:
                launch.tries = 0
    return task
