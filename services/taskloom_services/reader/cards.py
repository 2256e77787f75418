"""Reading many tasks as cards, all at one point of the log."""

import asyncio
from typing import Final

from msgspec import Raw

from taskloom import limits, overview
from taskloom.lifecycle import OPEN, Status
from taskloom.messages import json_array, split_by_size
from taskloom.overview import LiveCard
from taskloom.wire import to_json
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.documents import read_task
from taskloom_services.reader.context import Context, Result

_BOARD: Final = sql("reader", "board_cards")
_PROJECT: Final = sql("reader", "project_cards")
_HEAD: Final = "SELECT seq FROM workspaces WHERE name = $1"
_ENVELOPE_BYTES: Final = 4 * limits.KIB
#: The reader shares its process, so others get a turn after about a millisecond of cards.
_CARDS_AT_ONCE: Final = 200


async def board_cards(context: Context, query: overview.ListCards) -> Result:
    return await _cards(context, _BOARD, [*OPEN, Status.FAILED], query.closed)


async def project_graph(context: Context, query: overview.GetGraph) -> Result:
    project = await context.project(query.project)
    return await _cards(context, _PROJECT, project.id)


async def _cards(context: Context, statement: str, *arguments: object) -> Result:
    async with (
        context.pool.acquire() as connection,
        connection.transaction(isolation="repeatable_read", readonly=True),
    ):
        seq = await connection.fetchval(_HEAD, context.workspace)
        rows = await connection.fetch(statement, context.workspace, limits.CARDS + 1, *arguments)
    cards: list[bytes] = []
    for first in range(0, len(rows), _CARDS_AT_ONCE):
        some = rows[first : first + _CARDS_AT_ONCE]
        cards += (to_json(LiveCard.of(read_task(document))) for (document,) in some)
        await asyncio.sleep(0)
    room = context.nats.max_payload - _ENVELOPE_BYTES
    fitting = next(split_by_size(cards, room, limits.CARDS), [])
    return {"seq": seq, "cards": Raw(json_array(fitting)), "truncated": len(fitting) < len(rows)}
