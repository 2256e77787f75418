"""Moving one board forward. Its cards, tallies, snapshot and position commit together."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Final

from msgspec.json import Decoder

from taskloom.results import Activity, Board
from taskloom.wire import to_json
from taskloom_services.foundation.database import Connection, sql
from taskloom_services.foundation.event_log import read_runs
from taskloom_services.projector.cards import fold, touched_tasks
from taskloom_services.projector.decks import by_id, deal, load_decks, save_decks
from taskloom_services.projector.events import Event, task_events
from taskloom_services.projector.history import Traffic
from taskloom_services.projector.snapshot import take_snapshot
from taskloom_services.projector.tallies import tally

RECENT_EVENTS: Final = 15

_LOCK: Final = sql("projector", "lock_board")
_ADD_TALLIES: Final = sql("projector", "add_tallies")
_ADD_FLOW: Final = sql("projector", "add_flow")
_RESET: Final = sql("projector", "reset_board")
_ADVANCE: Final = "UPDATE boards SET seq = $2, snapshot = $3 WHERE workspace = $1"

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
        # A board always stands at the end of a run.
        runs = await read_runs(connection, workspace, state["seq"])
        seq = runs[-1]["last_seq"] if runs else state["seq"]
        events = task_events(run["events"] for run in runs)
        if events:
            await _update_cards(connection, workspace, events)
        recent = read_board(state["snapshot"]).recent if state["snapshot"] else []
        board = await take_snapshot(connection, workspace, seq, _recent(recent, events))
        await connection.execute(_ADVANCE, workspace, seq, to_json(board))
        # Before the commit, so that whoever reads this `seq` finds DASHBOARD.md written too.
        # A rebuild shows nothing until it has caught up.
        if seq >= state["reset_seq"]:
            await show(board)
        return bool(seq < state["head"])


async def _update_cards(connection: Connection, workspace: str, events: list[Event]) -> None:
    loaded = await load_decks(connection, workspace, touched_tasks(events))
    cards, traffic, before = by_id(loaded), Traffic(), tally(loaded)
    fold(cards, events, traffic)
    dealt = deal(cards.values())
    changes = tally(dealt)
    changes.subtract(before)
    await save_decks(connection, workspace, loaded, dealt)
    await connection.execute(_ADD_FLOW, list(traffic.rows(workspace)))
    await connection.execute(
        _ADD_TALLIES, [(workspace, *each, change) for each, change in changes.items() if change]
    )


def _recent(earlier: list[Activity], events: list[Event]) -> list[Activity]:
    """Newest first."""
    new = [
        Activity(
            seq=event.data.seq,
            time=datetime.fromisoformat(event.time),
            type=event.type,
            task=event.subject,
            title=event.data.title,
            actor=event.data.actor,
        )
        for event in reversed(events[-RECENT_EVENTS:])
    ]
    return (new + earlier)[:RECENT_EVENTS]
