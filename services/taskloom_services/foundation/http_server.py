"""Serving an ASGI application on uvicorn, as one job among others."""

import asyncio
import contextlib
import socket
from collections.abc import Callable, Iterator
from typing import Any, Final

import uvicorn
from starlette.types import ASGIApp

from taskloom.waking import set_within
from taskloom_services.foundation.settings import SetupError

UNREAD_MILLISECONDS: Final = 60_000


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    async def main_loop(self) -> None:
        """Wakes once a second, for the Date header, where uvicorn would poll ten times."""
        while not await self.on_tick(0):
            await set_within(self.stopping, 1)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which may run other services too."""
        yield


async def serve(
    app: ASGIApp,
    listener: socket.socket,
    on_stop: Callable[[], None] = lambda: None,
    **options: Any,
) -> None:
    """Until cancelled. It then takes no more requests, and answers those in hand."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, ws="none", **options
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        server.stopping.set()
        on_stop()
        await serving


def listen(who: str, host: str, port: int, variable: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(
            f"{who} cannot listen on {host}:{port}: {error.strerror}. "
            f"Set {variable} to a free port."
        ) from error
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Closing waits for what is buffered, so a caller that never reads would keep its socket.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_MILLISECONDS)
    return listener
