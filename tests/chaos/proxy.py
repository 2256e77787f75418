"""A TCP proxy on loopback that can cut a connection between a commit and the news of it."""

import asyncio
import contextlib
from typing import NamedTuple
from urllib.parse import urlsplit

from taskloom.limits import KIB
from taskloom_services.foundation.concurrency import first_of
from taskloom_services.local.ports import LOOPBACK

CHUNK_BYTES = 256 * KIB


class Exchange(NamedTuple):
    """The bytes by which a protocol shows a request to change something, and then its success."""

    asked: bytes
    committed: bytes


#: Only a commit sends replies to Postgres. "Ready, and in no transaction" says that it is through.
POSTGRES = Exchange(b'"ok":true', b"Z\x00\x00\x00\x05I")
NATS = Exchange(b"PUB taskloom.commands.", b'"ok":true')
HTTP = Exchange(b"POST /v1/commands", b'"ok":true')


class Proxy:
    def __init__(self, target_url, exchange):
        self._target = urlsplit(target_url)
        self._exchange = exchange
        self._cut = None
        self._connections = {}

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, target_url, exchange):
        proxy = cls(target_url, exchange)
        server = await asyncio.start_server(proxy._serve, LOOPBACK, 0)
        port = server.sockets[0].getsockname()[1]
        proxy.url = target_url.replace(f"{LOOPBACK}:{proxy._target.port}", f"{LOOPBACK}:{port}")
        try:
            yield proxy
        finally:
            server.close()
            for connection in proxy._connections:
                connection.cancel()

    @property
    def ports(self):
        """Those from which the target sees our connections come."""
        return set(self._connections.values())

    async def cut_after_commit(self):
        """Drop the next news of a commit, together with its connection."""
        self._cut = asyncio.get_running_loop().create_future()
        await self._cut

    async def _serve(self, from_client, to_client):
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(to_client):
            from_server, to_server = await asyncio.open_connection(LOOPBACK, self._target.port)
            self._connections[asyncio.current_task()] = to_server.get_extra_info("sockname")[1]
            try:
                await self._carry(from_client, to_client, from_server, to_server)
            finally:
                del self._connections[asyncio.current_task()]
                to_server.close()

    async def _carry(self, from_client, to_client, from_server, to_server):
        asked = False

        def request_passes(chunk):
            nonlocal asked
            asked = asked or (self._is_armed and self._exchange.asked in chunk)
            return True

        def answer_passes(chunk):
            nonlocal asked
            if not (asked and self._exchange.committed in chunk):
                return True
            asked = False
            if not self._is_armed:
                return True
            self._cut.set_result(None)
            return False

        await first_of(
            _copy(from_client, to_server, request_passes),
            _copy(from_server, to_client, answer_passes),
        )

    @property
    def _is_armed(self):
        return self._cut is not None and not self._cut.done()


async def _copy(source, sink, passes):
    with contextlib.suppress(OSError):
        while (chunk := await source.read(CHUNK_BYTES)) and passes(chunk) and not sink.is_closing():
            sink.write(chunk)
            await sink.drain()
