"""Moving one board forward. Its cards, tallies, snapshot and position commit together."""

import dataclasses
import operator
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Final

from msgspec.json import Decoder

from taskloom.results import Activity, Board
from taskloom.wire import to_json
from taskloom_services.foundation.database import Connection, sql
from taskloom_services.foundation.event_log import RawEvent, read_events
from taskloom_services.projector.cards import TaskCard, fold, touched_tasks
from taskloom_services.projector.history import Traffic
from taskloom_services.projector.snapshot import take_snapshot

RECENT_EVENTS: Final = 15

_LOCK: Final = sql("projector", "lock_board")
_LOAD: Final = sql("projector", "load_cards")
_SAVE: Final = sql("projector", "save_cards")
_ADD_FLOW: Final = sql("projector", "add_flow")
_RESET: Final = sql("projector", "reset_board")
_ADVANCE: Final = "UPDATE boards SET seq = $2, snapshot = $3 WHERE workspace = $1"

_columns: Final = operator.attrgetter(*(field.name for field in dataclasses.fields(TaskCard)))
read_board: Final = Decoder(Board).decode


async def advance(
    connection: Connection, workspace: str, show: Callable[[Board], Awaitable[None]]
) -> bool:
    """Apply the next events, and tell whether the log had more when this began."""
    async with connection.transaction():
        [state] = await connection.fetch(_LOCK, workspace)
        if state["asked_reset_seq"] > state["reset_seq"]:
            await connection.execute(_RESET, workspace, state["asked_reset_seq"])
            return True
        events = await read_events(connection, workspace, state["seq"])
        seq = events[-1]["data"]["seq"] if events else state["seq"]
        events = [event for event in events if event["type"].startswith("task.")]
        await _update_cards(connection, workspace, events)
        recent = read_board(state["snapshot"]).recent if state["snapshot"] else []
        board = await take_snapshot(connection, workspace, seq, _recent(recent, events))
        await connection.execute(_ADVANCE, workspace, seq, to_json(board))
        # Before the commit, so that whoever reads this `seq` finds DASHBOARD.md written too.
        # A rebuild shows nothing until it has caught up.
        if seq >= state["reset_seq"]:
            await show(board)
        return bool(seq < state["head"])


async def _update_cards(connection: Connection, workspace: str, events: list[RawEvent]) -> None:
    rows = await connection.fetch(_LOAD, workspace, list(touched_tasks(events)))
    cards = {row["id"]: TaskCard(*row) for row in rows}
    for card in cards.values():
        # asyncpg reads a composite as a Record, and writes one only from a tuple.
        card.stints = [stint[:] for stint in card.stints]
    traffic = Traffic()
    changes = fold(cards, events, traffic)
    await connection.execute(_ADD_FLOW, list(traffic.rows(workspace)))
    await connection.execute(
        _SAVE,
        [(*_columns(card), workspace, card.section, card.place) for card in cards.values()],
        [(workspace, *tally, change) for tally, change in changes.items() if change],
    )


def _recent(earlier: list[Activity], events: list[RawEvent]) -> list[Activity]:
    """Newest first."""
    new = [
        Activity(
            seq=event["data"]["seq"],
            time=datetime.fromisoformat(event["time"]),
            type=event["type"],
            task=event["subject"],
            title=event["data"]["title"],
            actor=event["data"]["actor"],
        )
        for event in reversed(events[-RECENT_EVENTS:])
    ]
    return (new + earlier)[:RECENT_EVENTS]
