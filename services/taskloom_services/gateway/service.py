"""The gateway service: the HTTP application on uvicorn."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator
from typing import Final

import uvicorn

from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.gateway.access import Access
from taskloom_services.gateway.http.app import create_app, end_waits_and_streams
from taskloom_services.gateway.http.protocol import ProblemProtocol
from taskloom_services.gateway.tls import server_context

GOODBYE_SECONDS: Final = 1
UNREAD_MILLISECONDS: Final = 60_000


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which may run other services too."""
        yield


async def run(runtime: Runtime) -> None:
    async with contextlib.aclosing(Access(runtime)) as access:
        app = create_app(runtime, access)
        context = server_context(runtime.settings)
        config = uvicorn.Config(
            app,
            http=ProblemProtocol,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            ssl_context_factory=(lambda *_: context) if context else None,
            timeout_graceful_shutdown=GOODBYE_SECONDS,
        )
        server = _Server(config)
        serving = asyncio.create_task(server.serve([_listen(runtime.settings)]))
        try:
            await asyncio.shield(serving)
        finally:
            server.should_exit = True
            end_waits_and_streams(app)
            await serving


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(
            f"The gateway cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Set TASKLOOM_PORT to a free port."
        ) from error
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Closing waits for what is buffered, so a viewer that never reads would keep its socket.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_MILLISECONDS)
    return listener
