"""A busy NATS pings a client that it has kept waiting, and only then gives its verdict."""

import asyncio
import contextlib
import itertools

from taskloom.connection import Connection
from taskloom.session import open_link
from taskloom.tokens import Token
from taskloom_services.local.ports import LOOPBACK
from tests.support import eventually

ADMITTED = b"PONG\r\n"
PINGED_AND_REFUSED = b"PING\r\n-ERR 'Authorization Violation'\r\n"


async def test_a_ping_before_a_refusal_does_not_end_the_reconnecting():
    """A script stands in for the server, which sends these bytes only when two timers race."""
    verdicts = itertools.chain([ADMITTED, PINGED_AND_REFUSED], itertools.repeat(ADMITTED))
    connections = []

    async def serve(reader, writer):
        connections.append(writer)
        verdict = next(verdicts)
        with contextlib.closing(writer):
            writer.write(b'INFO {"auth_required": true}\r\n')
            async for line in reader:
                if line == b"PING\r\n":
                    writer.write(verdict)

    async with await asyncio.start_server(serve, LOOPBACK, 0) as server:
        url = f"nats://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        async with open_link(Connection(url, Token.generate("default").text), 5) as link:
            connections[0].close()
            await eventually(
                lambda: link.closed or (len(connections) > 2 and link.nats.is_connected)
            )

            assert link.closed is None
