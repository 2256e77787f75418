"""Reading what belongs to the whole workspace: its board, settings, actors and keys."""

import asyncio
from typing import Final

from msgspec import Raw

from taskloom import queries
from taskloom.commands import WorkspaceSettings
from taskloom.results import Actor, Board, Workspace
from taskloom_services.foundation import streams
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.keys import key_from_row
from taskloom_services.reader.context import Context, Result

#: How long `board.get` lets the projector catch up before it answers with an older `seq`.
CATCH_UP_SECONDS: Final = 2.0
POLL_SECONDS: Final = 0.003

_BOARD: Final = "SELECT seq, snapshot FROM boards WHERE workspace = $1 AND snapshot IS NOT NULL"
_SETTINGS: Final = "SELECT settings FROM workspaces WHERE name = $1"
_ACTORS: Final = "SELECT name, human, subject FROM actors WHERE workspace = $1 ORDER BY name"
_KEYS: Final = sql("reader", "list_keys")


async def board(context: Context, _query: queries.GetBoard) -> Raw | Board:
    return await projected_board(context)


async def projected_board(context: Context) -> Raw | Board:
    """The board, once the projector's tables include what the caller may have seen."""
    waited, pause = 0.0, POLL_SECONDS
    while True:
        row = await context.pool.fetchrow(_BOARD, context.workspace)
        if (row["seq"] if row else 0) >= context.head or waited >= CATCH_UP_SECONDS:
            return Raw(row["snapshot"]) if row else Board(context.workspace)
        if not waited:
            await context.nats.publish(streams.BOARD_WANTED)
        await asyncio.sleep(pause)
        waited, pause = waited + pause, pause * 1.2


async def workspace(context: Context, _query: queries.GetWorkspace) -> Workspace:
    stored = await context.pool.fetchval(_SETTINGS, context.workspace)
    settings = WorkspaceSettings.model_validate_json(stored).model_dump()
    return Workspace(context.workspace, context.head, settings, context.caller)


async def list_actors(context: Context, _query: queries.ListActors) -> Result:
    rows = await context.pool.fetch(_ACTORS, context.workspace)
    return {"actors": [Actor(*row) for row in rows]}


async def list_keys(context: Context, _query: queries.ListKeys) -> Result:
    rows = await context.pool.fetch(_KEYS, context.workspace)
    return {"keys": [key_from_row(row) for row in rows]}
