"""Reading a board's tables into the summary that people see. Its size does not grow with theirs."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Final

from taskloom.agent import Agent
from taskloom.lifecycle import OPEN, WORKING, Priority, Status
from taskloom.results import Activity, AgentLoad, Board, Card, Cause, CauseKind, ProjectProgress
from taskloom_services.foundation import causes
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.database import Connection, sql
from taskloom_services.projector.cards import Section, TaskCard
from taskloom_services.projector.decks import by_id, load_decks, read_deck
from taskloom_services.projector.tallies import Dimension

LISTED: Final = {
    Section.ATTENTION: 100,
    Section.ACTIVE: 50,
    Section.UP_NEXT: 20,
    Section.BLOCKED: 20,
    Section.PROJECTS: 20,
    Section.CLOSED_PROJECTS: 5,
}
AGENTS_LISTED: Final = 50

_SECTIONS: Final = sql("projector", "list_sections")
_TALLIES: Final = sql("projector", "list_tallies")
_PRIORITIES: Final = list(Priority)

Counts = defaultdict[str, Counter[str]]
"""For each name, the count of each status."""


async def take_snapshot(
    connection: Connection, workspace: str, seq: int, recent: list[Activity]
) -> Board:
    sections = await _first_cards(connection, workspace)
    agents = await read_agents(connection, workspace)
    attention = await _causes(connection, workspace, sections[Section.ATTENTION], agents)
    pauses = _pauses(agents.values())
    projects = sections[Section.PROJECTS] + sections[Section.CLOSED_PROJECTS]

    tallies: defaultdict[str, Counts] = defaultdict(lambda: defaultdict(Counter))
    rows = await connection.fetch(_TALLIES, workspace, [project.id for project in projects])
    for dimension, name, status, count in rows:
        tallies[dimension][name][status] = count
    by_priority = tallies[Dimension.PRIORITY]
    counts = {status: sum(each[status] for each in by_priority.values()) for status in Status}
    troubled = tallies[Dimension.ATTENTION][""]
    # Whatever depends on such a project waits for ever, though none of its dependencies failed.
    emptied = [
        causes.cause(CauseKind.EMPTY_PROJECT, card)
        for card in sections[Section.PROJECTS]
        if set(+tallies[Dimension.PROJECT][card.id]) == {Status.CANCELLED}
    ]
    attention += emptied

    return Board(
        workspace=workspace,
        seq=seq,
        counts=counts,
        priorities={
            priority: sum(by_priority[str(rank)][status] for status in OPEN)
            for rank, priority in enumerate(_PRIORITIES)
        },
        attention=sorted(attention + pauses, key=lambda each: causes.URGENCY[each.kind]),
        attention_total=troubled.total() + len(emptied) + len(pauses),
        active=[_listed(card) for card in sections[Section.ACTIVE]],
        active_total=sum(counts[status] - troubled[status] for status in WORKING),
        up_next=[_listed(card) for card in sections[Section.UP_NEXT]],
        blocked=[_listed(card) for card in sections[Section.BLOCKED]],
        blocked_total=counts[Status.BLOCKED] - troubled[Status.BLOCKED],
        projects=[_progress(card, tallies[Dimension.PROJECT][card.id]) for card in projects],
        agents=_agents(tallies[Dimension.AGENT]),
        recent=recent,
    )


async def _first_cards(connection: Connection, workspace: str) -> dict[Section, list[TaskCard]]:
    cards: defaultdict[str, list[TaskCard]] = defaultdict(list)
    rows = await connection.fetch(_SECTIONS, workspace, list(LISTED), list(LISTED.values()))
    for section, deck in rows:
        cards[section] += read_deck(deck)
    return {each: sorted(cards[each], key=TaskCard.place)[:most] for each, most in LISTED.items()}


async def _causes(
    connection: Connection, workspace: str, troubled: list[TaskCard], agents: dict[str, Agent]
) -> list[Cause]:
    wanted = [card.stuck_on[0] for card in troubled if card.stuck_on]
    culprits = by_id(await load_decks(connection, workspace, wanted)) if wanted else {}
    found = []
    for card in troubled:
        cause = _cause(card, culprits)
        at_fault = culprits[card.stuck_on[0]] if cause.kind is CauseKind.STUCK else card
        launched = at_fault.assignee in agents and not card.alert
        found.append(causes.for_an_agent(cause) if launched else cause)
    return found


def _pauses(agents: Iterable[Agent]) -> list[Cause]:
    """They belong to no task. One that holds back every agent is listed once."""
    return [
        Cause(CauseKind.PAUSED, "", "Launching", causes.one_line(pause.message), pause.command)
        for pause in dict.fromkeys(agent.paused for agent in agents if agent.paused)
    ]


def _cause(card: TaskCard, culprits: dict[str, TaskCard]) -> Cause:
    if alert := card.alert:
        return causes.worded(CauseKind(alert.kind), card, alert.message, alert.command)
    match card.trouble:
        case CauseKind.STUCK:
            culprit = culprits[card.stuck_on[0]]
            return causes.stuck(card, culprit.id, Status(culprit.status))
        case CauseKind.OVERDUE:
            return causes.cause(CauseKind.OVERDUE, card, card.assignee)
        case CauseKind.REVIEW:
            return causes.cause(CauseKind.REVIEW, card, card.reason or "a manager")
        case trouble:
            assert trouble is not None, card.id
            return causes.cause(trouble, card, card.reason)


def _listed(card: TaskCard) -> Card:
    priority, since = _PRIORITIES[card.priority], datetime.fromisoformat(card.since)
    return Card(card.id, card.title, Status(card.status), priority, card.assignee, since)


def _progress(card: TaskCard, counts: Counter[str]) -> ProjectProgress:
    wanted = counts.total() - counts[Status.CANCELLED]
    return ProjectProgress(
        card.id, card.title, Status(card.status), counts[Status.COMPLETED], wanted
    )


def _agents(by_agent: Counts) -> list[AgentLoad]:
    agents = [
        AgentLoad(
            name=name,
            working=counts[Status.CLAIMED] + counts[Status.IN_PROGRESS],
            in_review=counts[Status.IN_REVIEW],
            completed=counts[Status.COMPLETED],
            failed=counts[Status.FAILED],
        )
        for name, counts in by_agent.items()
    ]
    agents.sort(key=lambda agent: (-agent.working, -agent.completed, agent.name))
    return agents[:AGENTS_LISTED]
