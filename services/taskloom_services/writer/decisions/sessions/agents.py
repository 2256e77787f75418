"""Launchable agents: registering them, their slots, and the brakes."""

from copy import deepcopy

from taskloom import errors, launch_commands
from taskloom.agent import Agent, Brake, Pause, Station
from taskloom.commands import WorkspaceSettings
from taskloom.launch import Launch
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.turn import Result, Turn


def all_agents(turn: Turn) -> dict[str, Agent]:
    return turn.ledger.agents | _drafts(turn)


def edit_agent(turn: Turn, name: str) -> Agent:
    draft = _drafts(turn).get(name)
    if draft is None:
        draft = deepcopy(turn.ledger.agents.get(name)) or Agent(name=name)
        turn.administration.append(draft)
    return draft


def register(turn: Turn, command: launch_commands.RegisterAgent) -> Result:
    name = command.agent
    actor = turn.ledger.actors.get(name)
    if actor is not None and (actor.human or actor.subject):
        raise errors.InvalidCommand(
            f"The name {name} is taken by {'a human' if actor.human else 'single sign-on'}.",
            "Give the profile another name.",
            field="agent",
        )
    if name not in turn.ledger.agents:
        _take_up_assignments(turn, name)
    agent = edit_agent(turn, name)
    before = agent.stations.get(command.dispatcher)
    agent.stations[command.dispatcher] = Station(
        runtime=command.runtime,
        max_sessions=command.max_sessions,
        max_minutes=command.max_minutes,
        has_check=command.has_check,
        seen_at=turn.now,
        running=before.running if before else 0,
    )
    if before is None or before.max_sessions != command.max_sessions:
        _announce(turn, agent)
    return {"agents": [name]}


def pause(turn: Turn, command: launch_commands.PauseAgent) -> Result:
    agents = _named(turn, command)
    for agent in agents:
        agent.hold = f"{turn.caller.actor} paused it" + (
            f": {command.reason}" if command.reason else "."
        )
    return {"agents": [agent.name for agent in agents]}


def resume(turn: Turn, command: launch_commands.ResumeAgent) -> Result:
    agents = _named(turn, command)
    for agent in agents:
        agent.hold, agent.failures_in_a_row = None, 0
    return {"agents": [agent.name for agent in agents]}


def take_slot(turn: Turn, launch: Launch) -> None:
    launch.active_since = turn.now
    _count_slot(turn, launch, +1)


def free_slot(turn: Turn, launch: Launch) -> None:
    if launch.active_since is not None:
        launch.active_seconds += (turn.now - launch.active_since).total_seconds()
        launch.active_since = None
        _count_slot(turn, launch, -1)


def count_outcome(turn: Turn, launch: Launch, *, succeeded: bool) -> None:
    agent = edit_agent(turn, launch.agent)
    agent.succeeded += succeeded
    agent.failed += not succeeded
    agent.failures_in_a_row = 0 if succeeded else agent.failures_in_a_row + 1


def apply_brakes(turn: Turn) -> None:
    changed = (each for each in turn.administration if isinstance(each, WorkspaceSettings))
    settings = next(changed, turn.ledger.settings)
    agents = all_agents(turn).values()
    spent = sum(agent.usage.cost for agent in agents)
    in_review = sum(agent.in_review for agent in agents)
    for agent in agents:
        paused = _pause(agent, settings, spent, in_review)
        if paused != agent.paused:
            draft = edit_agent(turn, agent.name)
            draft.paused = paused
            _announce(turn, draft)


def _pause(agent: Agent, settings: WorkspaceSettings, spent: float, in_review: int) -> Pause | None:
    paused, resuming = f"{agent.name} is paused", f"taskloom resume {agent.name}"
    if agent.hold is not None:
        return Pause(Brake.OPERATOR, f"{paused}. {agent.hold}", resuming)
    if settings.budget is not None and spent >= settings.budget:
        message = f"Launching is paused: the budget of ${settings.budget:,.2f} is spent."
        return Pause(Brake.BUDGET, message, "taskloom config budget DOLLARS")
    if agent.failures_in_a_row >= settings.failure_limit:
        message = f"{paused}: its last {agent.failures_in_a_row} sessions failed."
        return Pause(Brake.FAILURES, message, resuming)
    if in_review >= settings.review_limit:
        message = f"Launching is paused: the tasks in review have reached {settings.review_limit}."
        return Pause(Brake.REVIEWS, message, "taskloom list --status in_review")
    return None


def _take_up_assignments(turn: Turn, name: str) -> None:
    """Drafting them is enough: `follow` then gives each its launch."""
    ledger = turn.ledger
    if name not in ledger.assignments:
        raise Missing(missing.Assignments(name))
    for task_id in dict.fromkeys([*ledger.assignments[name], *ledger.changes.tasks_before]):
        task = turn.task(task_id)
        if name in (task.assigned_to, task.reviewer):
            turn.edit(task)


def _named(turn: Turn, command: launch_commands.AgentCommand) -> list[Agent]:
    if command.agent is not None and command.agent not in turn.ledger.agents:
        raise errors.ActorNotFound(
            f"No dispatcher has registered an agent {command.agent}.",
            "See `taskloom agents`.",
            actor=command.agent,
        )
    names = [command.agent] if command.agent else sorted(turn.ledger.agents)
    return [edit_agent(turn, name) for name in names]


def _count_slot(turn: Turn, launch: Launch, step: int) -> None:
    assert launch.dispatcher is not None, launch.id
    agent = edit_agent(turn, launch.agent)
    agent.stations[launch.dispatcher].running += step
    agent.last_active_at = turn.now


def _drafts(turn: Turn) -> dict[str, Agent]:
    return {each.name: each for each in turn.administration if isinstance(each, Agent)}


def _announce(turn: Turn, agent: Agent) -> None:
    turn.announce("agent.changed", agent.name, {"paused": agent.paused})
