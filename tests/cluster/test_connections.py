"""What keeps a service from waiting for ever on another machine."""

import socket

import pytest

from taskloom_services.foundation import database
from taskloom_services.foundation.runtime import is_outage


@pytest.fixture
async def database_url(servers):
    async with servers.database() as url:
        yield url


async def test_a_service_that_hangs_in_a_transaction_loses_its_locks(database_url, monkeypatch):
    monkeypatch.setattr(database, "IDLE_TRANSACTION_SECONDS", 1)
    async with database.create_pool(database_url, "test") as pool, pool.acquire() as hung:
        await hung.execute("BEGIN; SELECT pg_advisory_xact_lock(1)")

        await pool.execute("SELECT pg_advisory_xact_lock(1)")

        with pytest.raises(database.OUTAGES) as failure:
            await hung.execute("COMMIT")
    assert is_outage(failure.value)


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="needs Linux")
async def test_the_kernel_watches_each_connection_to_postgres(database_url):
    async with database.create_pool(database_url, "test") as pool, pool.acquire() as connection:
        link = connection._transport.get_extra_info("socket")

        assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT)
