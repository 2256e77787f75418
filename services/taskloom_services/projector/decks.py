"""How cards are stored. Postgres's cost is per row, so the cards of neighbouring tasks share one.

A family is the tasks whose ids differ only in the last character, such as T-120 to T-129. They tend
to be made and finished together. A deck is the cards of one family in one section.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

from msgspec.json import Decoder

from taskloom.wire import to_json
from taskloom_services.foundation.database import Connection, sql
from taskloom_services.projector.cards import Section, TaskCard

Decks = dict[tuple[str, str], list[TaskCard]]
"""By family and section."""

_LOAD: Final = sql("projector", "load_decks")
_SAVE: Final = sql("projector", "save_decks")

read_deck: Final = Decoder(list[TaskCard]).decode


async def load_decks(connection: Connection, workspace: str, tasks: Iterable[str]) -> Decks:
    """Every deck of these tasks' families."""
    rows = await connection.fetch(_LOAD, workspace, list({task[:-1] for task in tasks}))
    return {(family, section): read_deck(cards) for family, section, cards in rows}


def by_id(decks: Decks) -> dict[str, TaskCard]:
    return {card.id: card for deck in decks.values() for card in deck}


def deal(cards: Iterable[TaskCard]) -> Decks:
    decks: Decks = defaultdict(list)
    for card in cards:
        decks[card.id[:-1], card.section()].append(card)
    return decks


async def save_decks(connection: Connection, workspace: str, loaded: Decks, dealt: Decks) -> None:
    emptied = [(workspace, *key, None, b"") for key in loaded.keys() - dealt.keys()]
    await connection.execute(_SAVE, emptied, list(_rows(workspace, dealt)))


def _rows(workspace: str, decks: Decks) -> Iterator[tuple[object, ...]]:
    unlisted = Section.UNLISTED
    for (family, section), deck in decks.items():
        place = None if section == unlisted else min(map(TaskCard.place, deck))
        yield workspace, family, section, place, to_json(deck)
