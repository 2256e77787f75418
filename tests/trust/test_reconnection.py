"""The Python client stays connected for as long as its key is good."""

import contextlib
import os
import signal
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

import pytest

from taskloom import Client, Unavailable
from taskloom_services.auth import callout
from taskloom_services.local.checks import postgres_connection
from tests.support import Servers, Stack, eventually
from tests.trust.operating import in_process


@pytest.fixture(autouse=True)
async def reader(bare: Stack) -> AsyncIterator[None]:
    async with in_process(bare, "reader"):
        yield


def reload_nats(stack: Stack) -> None:
    os.kill(stack.pid("nats"), signal.SIGHUP)


async def until_reconnected(loom: Client, times: int = 1) -> None:
    await eventually(lambda: loom._link.nats.stats["reconnects"] >= times)


async def assert_works(loom: Client) -> None:
    assert (await loom.info()).caller.actor == "admin"


async def assert_unavailable_to_all(stack: Stack, loom: Client) -> None:
    """It takes long enough for a reconnecting client to be turned away as often as a new one."""
    reload_nats(stack)
    await eventually(lambda: not loom._link.nats.is_connected)
    with pytest.raises(Unavailable, match="cannot check tokens"):
        async with Client.connect(stack.nats_url, stack.token):
            pass
    assert not loom.closed


async def test_the_client_outlives_the_expiry_of_its_connection(
    bare: Stack, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(callout, "USER_SECONDS", 2)
    async with in_process(bare, "auth"), Client.connect(bare.nats_url, bare.token) as loom:
        await until_reconnected(loom)

        await assert_works(loom)


async def test_the_client_outlives_config_reloads(bare: Stack) -> None:
    async with in_process(bare, "auth"), Client.connect(bare.nats_url, bare.token) as loom:
        for reloads in (1, 2, 3):
            reload_nats(bare)
            await until_reconnected(loom, reloads)

            await assert_works(loom)


async def test_the_client_outlives_a_restart_of_nats(bare: Stack) -> None:
    async with in_process(bare, "auth"), Client.connect(bare.nats_url, bare.token) as loom:
        await bare.restart_nats()

        await assert_works(loom)


async def test_an_outage_of_auth_does_not_look_like_a_revoked_key(bare: Stack) -> None:
    async with contextlib.AsyncExitStack() as clients:
        async with in_process(bare, "auth"):
            loom = await clients.enter_async_context(Client.connect(bare.nats_url, bare.token))

        await assert_unavailable_to_all(bare, loom)

        async with in_process(bare, "auth"):
            await assert_works(loom)


async def test_an_outage_of_postgres_does_not_look_like_a_revoked_key(
    servers: Servers, bare: Stack
) -> None:
    database = urlsplit(bare.database_url).path.lstrip("/")
    async with (
        in_process(bare, "auth"),
        Client.connect(bare.nats_url, bare.token) as loom,
        postgres_connection(servers.postgres.url(servers.port)) as postgres,
    ):
        await postgres.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS false")
        await postgres.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1",
            database,
        )

        await assert_unavailable_to_all(bare, loom)

        await postgres.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS true")
        await assert_works(loom)
