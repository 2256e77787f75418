"""Nothing is open unless the operator opens it."""

from urllib.parse import urlsplit

import asyncpg
import psutil
import pytest

from taskloom_services.local.checks import postgres_connection
from tests.support import Stack


def test_nats_and_the_gateway_listen_only_on_loopback(stack: Stack) -> None:
    sockets = [
        socket.laddr
        for name in ("nats", "writer", "services")
        for socket in psutil.Process(stack.pid(name)).net_connections()
        if socket.status == psutil.CONN_LISTEN
    ]

    assert {socket.port for socket in sockets} >= {
        urlsplit(url).port for url in (stack.url, stack.nats_url)
    }
    assert {socket.ip for socket in sockets} == {"127.0.0.1"}


async def test_postgres_listens_only_on_loopback_and_needs_its_password(stack: Stack) -> None:
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(stack.database_url, password="wrong")

    async with postgres_connection(stack.database_url) as database:
        assert await database.fetchval("SHOW listen_addresses") == "127.0.0.1"
