"""Why a task's sessions are not moving it."""

from collections.abc import Mapping
from datetime import datetime

from taskloom.agent import Agent
from taskloom.launch import Launch, LaunchState, Purpose, Step
from taskloom.lifecycle import WAITING
from taskloom.results import Cause, CauseKind
from taskloom.task import Task
from taskloom_services.foundation.causes import cause, worded


def session_cause(task: Task, agents: Mapping[str, Agent], now: datetime) -> Cause | None:
    """None if the task's status says all that there is to say."""
    dispatch = task.dispatch
    if dispatch is None:
        return None
    if alert := dispatch.alert:
        return worded(CauseKind(alert.kind), task, alert.message, alert.command)
    waits = task.status in WAITING and not task.is_ready(now)
    if waits and dispatch.replacement is None:
        return None
    for launch in dispatch.launches:
        if not launch.is_over and (found := _of_launch(task, launch, agents[launch.agent], now)):
            return found
    return None


def _of_launch(task: Task, launch: Launch, agent: Agent, now: datetime) -> Cause | None:
    if launch.state is LaunchState.QUEUED:
        return _of_queued(task, launch, agent, now)
    handing_in = launch.due in (Step.COMMIT, Step.CHECK)
    if launch.rests and not handing_in and not launch.error:
        return None
    assert launch.dispatcher is not None, launch.id
    station = agent.stations[launch.dispatcher]
    if not station.is_online(now):
        message = (
            f"{task.id} has a session at the dispatcher {launch.dispatcher}, which is offline."
        )
        return worded(CauseKind.NO_DISPATCHER, task, message, f"taskloom abandon {task.id}")
    if launch.due is Step.DELIVER and launch.active_since is None and not station.free_slots:
        return cause(CauseKind.NO_SLOT, task, agent.name)
    if handing_in:
        return cause(
            CauseKind.COMMITTING if launch.due is Step.COMMIT else CauseKind.CHECKING, task
        )
    return _held_up(task, launch) or _under_way(task, launch)


def _of_queued(task: Task, launch: Launch, agent: Agent, now: datetime) -> Cause:
    if pause := agent.pause_for(launch.purpose):
        return worded(CauseKind.PAUSED, task, pause.message, pause.command)
    online = [station for station in agent.stations.values() if station.is_online(now)]
    if not online:
        return cause(CauseKind.NO_DISPATCHER, task, agent.name)
    if found := _held_up(task, launch):
        return found
    has_slot = any(station.free_slots for station in online)
    return cause(CauseKind.LAUNCHING if has_slot else CauseKind.NO_SLOT, task, agent.name)


def _held_up(task: Task, launch: Launch) -> Cause | None:
    if launch.error is not None:
        return cause(CauseKind.LAUNCH_FAILING, task, launch.error)
    if launch.awaits_commit_of is not None:
        message = f"{task.id} waits for the commit of {launch.awaits_commit_of} to be recorded."
        return worded(
            CauseKind.COMMITTING, task, message, f"taskloom why {launch.awaits_commit_of}"
        )
    return None


def _under_way(task: Task, launch: Launch) -> Cause | None:
    if task.dispatch and task.dispatch.replacement:
        return cause(CauseKind.REASSIGNING, task, task.dispatch.replacement.actor or "nobody")
    if not launch.is_open or launch.claimed:
        return None
    if launch.purpose is Purpose.REVIEW and launch.state is LaunchState.RUNNING:
        return cause(CauseKind.WORKING, task, f"its reviewer, {launch.agent}")
    return cause(CauseKind.LAUNCHING, task, launch.agent)
