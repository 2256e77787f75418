"""The moves of one launch that several rules share: queueing, resting, closing and failing."""

from datetime import datetime, timedelta

from taskloom import limits
from taskloom.launch import Dispatch, Launch, LaunchState, Purpose, Rest
from taskloom.lifecycle import WORKING
from taskloom.results import NoteKind
from taskloom_services.writer.decisions import administration, outcomes, status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import agents, deliveries
from taskloom_services.writer.decisions.turn import Turn


def queue(turn: Turn, task: Record, agent: str, purpose: Purpose) -> Launch:
    # With the time in it, a new database's launch cannot meet the folder of an old one's.
    launch_id = f"{turn.now:%Y%m%d-%H%M%S}-{turn.seq + 1}"
    launch = Launch(id=launch_id, task=task.id, agent=agent, purpose=purpose, created_at=turn.now)
    task.dispatch = task.dispatch or Dispatch()
    task.dispatch.launches.append(launch)
    return launch


def rest(turn: Turn, launch: Launch, reason: Rest | None) -> None:
    """End whatever the session was given to do."""
    launch.rests, launch.permissions, launch.awaits_commit_of = reason, [], None
    deliveries.void(launch)
    agents.free_slot(turn, launch)
    launch.forget_failures()


def close(turn: Turn, task: Record, launch: Launch, reason: str) -> None:
    if launch.state is LaunchState.QUEUED:
        task.launches.remove(launch)
        return
    rest(turn, launch, None)
    launch.state, launch.ending = LaunchState.CLOSING, reason
    if launch.key is not None:
        administration.revoke(turn, launch.key)


def backoff(turn: Turn, failures: int) -> datetime:
    seconds = turn.ledger.settings.retry_backoff_seconds * 2 ** min(failures - 1, 30)
    return turn.now + timedelta(seconds=min(seconds, status.LONGEST_BACKOFF_SECONDS))


def fail_to_start(turn: Turn, task: Record, launch: Launch, error: str) -> None:
    """The next try is a launch of its own, which any dispatcher may take."""
    close(turn, task, launch, error)
    successor = queue(turn, task, launch.agent, launch.purpose)
    successor.tries, successor.error = launch.tries + 1, error
    if successor.tries < limits.LAUNCH_TRIES:
        successor.retry_at = backoff(turn, successor.tries)
    else:
        agents.count_outcome(turn, launch, succeeded=False)


def lose(turn: Turn, task: Record, launch: Launch, reason: str) -> None:
    """The session is gone, or of no more use, and nobody asked for that."""
    if launch.rests or deliveries.owes_follow_up(launch):
        close(turn, task, launch, reason)
    elif holds(task, launch) and launch.told:
        outcomes.fail_task(turn, turn.change(task), reason)
    else:
        fail_to_start(turn, task, launch, reason)


def interrupt(turn: Turn, task: Record, launch: Launch, reason: str) -> None:
    """End a session through no fault of its own. A new one takes over its branch."""
    if holds(task, launch):
        status.requeue(turn, turn.change(task), keep_assignment=True)
        turn.emit_with_note("task.released", task, NoteKind.NOTE, reason, stuck_on=task.stuck_on)
    close(turn, task, launch, reason)


def holds(task: Record, launch: Launch) -> bool:
    return task.status in WORKING and task.session_id == launch.id
