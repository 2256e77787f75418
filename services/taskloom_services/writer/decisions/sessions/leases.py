"""Reserving a step for one dispatcher, under a fencing number."""

from datetime import timedelta

from taskloom import errors
from taskloom.launch import DeliveryState, Launch, LaunchState, Lease, Purpose, Step
from taskloom.launch_commands import LaunchCommand, ReserveStep
from taskloom.lifecycle import Role
from taskloom.results import Key
from taskloom.tokens import key_id
from taskloom_services.writer.decisions import administration
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import agents, handover
from taskloom_services.writer.decisions.turn import Result, Turn


def launch_of(turn: Turn, command: LaunchCommand) -> tuple[Record, Launch]:
    """The drafts of a dispatcher's task and launch. Only a reservation can name an unpinned one."""
    task = turn.edit(turn.task(command.task))
    launch = task.dispatch.find(command.launch) if task.dispatch else None
    owners = (
        (command.dispatcher, None) if isinstance(command, ReserveStep) else (command.dispatcher,)
    )
    if launch is None or launch.dispatcher not in owners:
        raise errors.StaleLease(
            f"{task.id} has no launch {command.launch} for the dispatcher {command.dispatcher}.",
            "Ask for its unfinished work again with `launch.list`.",
            task=task.id,
        )
    return task, launch


def reserve(turn: Turn, command: ReserveStep) -> Result:
    task, launch = launch_of(turn, command)
    step = command.step
    not_now: Result = {"launch": launch, "fence": None}
    takes_slot = step in (Step.START, Step.DELIVER) and launch.active_since is None
    if launch.due is not step or (takes_slot and not _has_room(turn, launch, command.dispatcher)):
        return not_now
    # A restore holds every agent, and a start that the backup caught half done may have run since.
    if step is Step.START and turn.ledger.agents[launch.agent].hold is not None:
        return not_now
    commits = handover.commits_for(turn, task, launch) if _merges(launch, step) else {}
    if commits is None:
        return not_now
    if step is Step.START:
        _pin(turn, launch, command)
    if takes_slot:
        agents.take_slot(turn, launch)
    resumed = launch.lease is not None and launch.lease.step is step
    launch.fence += 1
    launch.lease = Lease(step, turn.now + timedelta(seconds=command.seconds))
    if step is Step.DELIVER:
        resumed = _reserve_delivery(turn, launch, launch.lease)
    return {"launch": launch, "fence": launch.fence, "commits": commits, "resumed": resumed}


def _has_room(turn: Turn, launch: Launch, dispatcher: str) -> bool:
    agent = turn.ledger.agents[launch.agent]
    if launch.state is LaunchState.QUEUED and agent.pause_for(launch.purpose):
        return False
    return dispatcher in agent.stations and agent.stations[dispatcher].free_slots > 0


def _merges(launch: Launch, step: Step) -> bool:
    """Before every prompt too: dependencies may have changed since the start was reserved."""
    return step is Step.START or (step is Step.DELIVER and launch.purpose is Purpose.WORK)


def _pin(turn: Turn, launch: Launch, command: ReserveStep) -> None:
    """The key comes before the session, which connects to MCP as it opens."""
    if command.secret_hash is None:
        raise errors.InvalidCommand(
            "`secret_hash` is needed to start a session.", "Generate a secret.", field="secret_hash"
        )
    if launch.state is LaunchState.QUEUED:
        agent = agents.edit_agent(turn, launch.agent)
        agent.sessions += 1
        station = agent.stations[command.dispatcher]
        launch.state, launch.dispatcher = LaunchState.STARTING, command.dispatcher
        launch.runtime, launch.max_minutes = station.runtime, station.max_minutes
        launch.has_check, launch.error = station.has_check, None
    if launch.key == key_id(command.secret_hash):
        return
    if launch.key is not None:
        administration.revoke(turn, launch.key)
    launch.key = key_id(command.secret_hash)
    key = Key(
        key=launch.key,
        actor=launch.agent,
        human=False,
        role=Role.WORKER,
        runtime=launch.runtime,
        session_id=launch.id,
        created_at=turn.now,
        revoked_at=None,
        task=launch.task,
    )
    administration.add_key(turn, key, command.secret_hash)


def _reserve_delivery(turn: Turn, launch: Launch, lease: Lease) -> bool:
    """Tell whether somebody had reserved it before, and so may have sent it."""
    delivery = launch.delivery
    assert delivery is not None, launch.id
    lease.delivery = delivery.id
    if delivery.state is DeliveryState.RESERVED:
        return True
    delivery.state, delivery.up_to = DeliveryState.RESERVED, turn.seq
    return False
