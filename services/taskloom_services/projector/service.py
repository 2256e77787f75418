"""The projector service: it advances the boards that are behind, and shows each new state."""

import asyncio
from typing import Final, NoReturn

import structlog

from taskloom import subjects
from taskloom.results import Board
from taskloom.wire import to_json
from taskloom_services.foundation import streams
from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.files import replace_file
from taskloom_services.foundation.follow import Follower
from taskloom_services.foundation.runtime import Runtime, is_outage
from taskloom_services.projector.dashboard import render
from taskloom_services.projector.projection import advance, read_board

PUBLISH_SECONDS: Final = 0.25

_BEHIND: Final = sql("projector", "boards_behind")
_SNAPSHOTS: Final = "SELECT snapshot FROM boards WHERE seq >= reset_seq AND snapshot IS NOT NULL"

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def run(runtime: Runtime) -> None:
    projector = Projector(runtime)
    # The files may be gone, or the path may have changed.
    for row in await runtime.pool.fetch(_SNAPSHOTS):
        await projector.show(read_board(row["snapshot"]))
    follower = Follower(projector.catch_up, longest_pause=PUBLISH_SECONDS)
    await runtime.subscribe(streams.BOARD_WANTED, follower.hurry)
    await together(follower.run(runtime), projector.publish())


class Projector:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._unpublished: dict[str, Board] = {}
        self._changed = asyncio.Event()

    async def catch_up(self) -> bool:
        """One step for each board that is behind, so that a long backlog delays no other."""
        more = False
        async with self._runtime.pool.acquire() as connection:
            for (workspace,) in await connection.fetch(_BEHIND):
                try:
                    more |= await advance(connection, workspace, self.show)
                except Exception as error:
                    if is_outage(error):
                        raise
                    log.exception("a board could not be advanced", workspace=workspace)
        return more

    async def show(self, board: Board) -> None:
        self._unpublished[board.workspace] = board
        self._changed.set()
        path = self._runtime.settings.dashboard_file(board.workspace)
        try:
            await asyncio.to_thread(replace_file, path, render(board))
        except OSError as error:
            log.error("the board could not be written", path=str(path), cause=error.strerror)

    async def publish(self) -> NoReturn:
        while True:
            await self._changed.wait()
            self._changed.clear()
            boards, self._unpublished = self._unpublished, {}
            for workspace, board in boards.items():
                await self._runtime.nats.publish(subjects.board(workspace), to_json(board))
            await asyncio.sleep(PUBLISH_SECONDS)
