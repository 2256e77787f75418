"""A revoked key stops working, and stops listening too."""

import asyncio
import contextlib

import nats
import pytest

from taskloom import Client, Unauthenticated
from taskloom_services.auth import callout, revocation
from taskloom_services.local.checks import postgres_connection
from tests.support import Stack, Team, eventually
from tests.support.plain import Plain
from tests.trust.operating import in_process

NEVER = 3600


async def revoke_without_an_event(stack: Stack) -> None:
    async with postgres_connection(stack.database_url) as database:
        await database.execute("UPDATE keys SET revoked_at = now()")


async def test_revoking_a_key_closes_all_its_connections_and_no_others(
    team: Team, plain: Plain
) -> None:
    leaked = await team.admin.create_key("ada")
    async with (
        Plain.connect(team.nats_url, leaked.token) as first,
        Plain.connect(team.nats_url, leaked.token, name="taskloom writer") as second,
    ):
        await team.admin.revoke_key(leaked.key)

        await eventually(lambda: first.nats.is_closed and second.nats.is_closed)
    assert await plain.titles() == []


async def test_the_python_client_gives_up_when_its_key_is_revoked(team: Team) -> None:
    key = await team.admin.create_key("ada")
    async with Client.connect(team.nats_url, key.token) as worker:
        waiting = [anext(worker.work()), anext(worker.events(types=["task.created"]))]
        outcomes = asyncio.gather(*waiting, return_exceptions=True)

        await team.admin.revoke_key(key.key)

        assert [type(outcome) for outcome in await outcomes] == [Unauthenticated] * 2
        await eventually(lambda: worker.closed and worker._link.nats.is_closed)
        with pytest.raises(Unauthenticated):
            await worker.create("Too late")
    with pytest.raises(Unauthenticated):
        async with Client.connect(team.nats_url, key.token):
            pass


async def test_the_event_is_enough_to_disconnect_a_key(
    bare: Stack, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(revocation, "SWEEP_SECONDS", NEVER)
    async with in_process(bare, "auth"), Plain.connect(bare.nats_url, bare.token) as client:
        await revoke_without_an_event(bare)

        async with await nats.connect(bare.services_nats_url) as services:
            await services.publish(f"taskloom.events.{client.workspace}.key.revoked", b"[]")

        await eventually(lambda: client.nats.is_closed)


async def test_a_key_is_disconnected_even_if_the_event_is_lost(
    bare: Stack, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(revocation, "SWEEP_SECONDS", 0.05)
    async with in_process(bare, "auth"), Plain.connect(bare.nats_url, bare.token) as client:
        await revoke_without_an_event(bare)

        await eventually(lambda: client.nats.is_closed)


async def test_a_key_revoked_while_auth_was_down_is_disconnected_when_it_starts(
    bare: Stack, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(revocation, "SWEEP_SECONDS", NEVER)
    async with contextlib.AsyncExitStack() as open_clients:
        async with in_process(bare, "auth"):
            client = await open_clients.enter_async_context(
                Plain.connect(bare.nats_url, bare.token)
            )
        await revoke_without_an_event(bare)

        async with in_process(bare, "auth"):
            await eventually(lambda: client.nats.is_closed)


async def test_a_revoked_key_that_is_still_connected_is_refused(bare: Stack) -> None:
    async with (
        in_process(bare, "auth", nats_system_url=None),
        Plain.connect(bare.nats_url, bare.token) as client,
    ):
        await bare.start_process("services", "writer", "reader")
        await client.create("In time")

        await client.ask("commands", "key.create", actor="lin", role="admin", secret_hash="a" * 64)
        assert (await client.ask("commands", "key.revoke", key=client.key))["ok"]

        command = await client.ask("commands", "task.create", title="Too late")
        query = await client.ask("queries", "task.list")
    assert command["error"]["code"] == query["error"]["code"] == "UNAUTHENTICATED"


async def test_a_connection_expires(bare: Stack, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(callout, "USER_SECONDS", 2)
    async with in_process(bare, "auth"), Plain.connect(bare.nats_url, bare.token) as client:
        await eventually(lambda: client.nats.is_closed)

    assert isinstance(client.nats.last_error, nats.errors.AuthenticationExpiredError)
