"""A host's main loop: it takes orders from its socket until its session has ended."""

import asyncio
import contextlib
import signal
import socket
import sys
from pathlib import Path
from typing import Final

import msgspec

from taskloom import limits
from taskloom_services.dispatcher.host import orders
from taskloom_services.dispatcher.host.facts import Spec
from taskloom_services.dispatcher.host.folder import Folder, load
from taskloom_services.dispatcher.host.runtime import Runtime, Surroundings
from taskloom_services.dispatcher.host.session import Session

STOCKTAKING_SECONDS: Final = 1.0
_LAST_ANSWERS_SECONDS: Final = 1.0


def main(path: str, listener: int) -> None:
    folder = Folder(Path(path))
    spec = load(folder.spec, Spec)
    assert spec is not None, path
    environment = msgspec.json.decode(sys.stdin.buffer.read(), type=dict[str, str])
    server = Server(Surroundings(folder, spec, environment))
    asyncio.new_event_loop().run_until_complete(server.run(socket.socket(fileno=listener)))


def _runtime(around: Surroundings) -> Runtime:
    """Each is imported only where it runs: `acp` alone would triple a host's memory."""
    if around.spec.runtime == "acp":
        from taskloom_services.dispatcher.host.acp.runtime import AcpRuntime

        return AcpRuntime(around)
    from taskloom_services.dispatcher.host.process import ProcessRuntime

    return ProcessRuntime(around)


class Server:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._session = Session(around, _runtime(around))
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self, listener: socket.socket) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._session.close)
        living = asyncio.create_task(self._session.live())
        await asyncio.start_unix_server(self._connected, sock=listener, limit=limits.MESSAGE_BYTES)
        while not living.done():
            await asyncio.wait([living], timeout=STOCKTAKING_SECONDS)
            self._around.custody.take_stock()
            if not self._around.folder.spec.exists():  # No dispatcher could find it again.
                self._session.close()
        if self._answering:
            await asyncio.wait(self._answering, timeout=_LAST_ANSWERS_SECONDS)
        living.result()

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answering = asyncio.create_task(self._answer(reader, writer))
        self._answering.add(answering)
        answering.add_done_callback(self._answering.discard)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, EOFError):
            order = msgspec.json.decode(await reader.readuntil(), type=orders.Order)
            if isinstance(order, orders.Watch):
                await self._around.bulletin.signal_changes(reader, writer)
            else:
                writer.write(msgspec.json.encode(await self._obey(order)))

    async def _obey(self, order: orders.Order) -> object:
        session = self._session
        match order:
            case orders.Prompt(delivery, text, resend):
                return await session.prompt(delivery, text, resend)
            case orders.Inquire(delivery):
                return await session.inquire(delivery)
            case orders.Answer(request, allow):
                return self._around.questions.answer(request, allow)
            case orders.Suspend():
                return await session.suspend()
            case orders.Resume():
                return await session.resume()
            case orders.EndTurn():
                await session.end_turn()
            case orders.Close():
                session.close()
                await session.ended.wait()
        return True
