"""The board's running counts."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import Final

from taskloom.lifecycle import HELD, Status
from taskloom_services.projector.cards import Section, TaskCard
from taskloom_services.projector.decks import Decks


class Dimension(StrEnum):
    PRIORITY = "priority"
    PROJECT = "project"
    AGENT = "agent"
    ATTENTION = "attention"


Tally = tuple[Dimension, str, str]
"""A dimension, a name in it, and a status."""

_CREDITED: Final = HELD | {Status.COMPLETED, Status.FAILED}
_likeness: Final = operator.attrgetter("status", "priority", "project", "assignee")


def tally(decks: Decks) -> Counter[Tally]:
    """Cards that are alike are counted first, so that each costs only one addition."""
    sections: defaultdict[str, list[TaskCard]] = defaultdict(list)
    for (_, section), deck in decks.items():
        sections[section] += deck
    counts = Counter[Tally]()
    for section, cards in sections.items():
        for likeness, count in Counter(map(_likeness, cards)).items():
            for each in _tallies(section, *likeness):
                counts[each] += count
    return counts


def _tallies(
    section: str, status: str, priority: int, project: str | None, assignee: str | None
) -> Iterator[Tally]:
    if project is not None:
        yield Dimension.PROJECT, project, status
    if section in (Section.PROJECTS, Section.CLOSED_PROJECTS):
        return
    yield Dimension.PRIORITY, str(priority), status
    if assignee is not None and status in _CREDITED:
        yield Dimension.AGENT, assignee, status
    if section == Section.ATTENTION:
        yield Dimension.ATTENTION, "", status
