"""Commands that wait in the stream, as they do while the writer is down, are out of reach."""

from collections.abc import AsyncIterator

import nats
import pytest
from nats.aio.client import Client

from taskloom_services.foundation.streams import COMMANDS, declare_streams
from tests.support import Stack, eventually
from tests.support.plain import Plain, confirmed
from tests.trust.operating import in_process

THEIRS = "taskloom.commands.other.key.client"
THEIRS_STORED = "taskloom.partitions.0.other.key.client"


@pytest.fixture
async def services(bare: Stack) -> AsyncIterator[Client]:
    async with await nats.connect(bare.services_nats_url) as connection:
        await declare_streams(connection.jetstream(), partitions=1, replicas=1)
        await connection.publish(THEIRS, b"theirs")
        await confirmed(connection)
        yield connection


@pytest.fixture
async def client(bare: Stack) -> AsyncIterator[Plain]:
    async with in_process(bare, "auth"), Plain.connect(bare.nats_url, bare.token) as plain:
        yield plain


async def stored_before_marker(services: Client, client: Plain) -> list[bytes]:
    """What the stream holds once it has taken all that the client has sent."""
    jetstream = services.jetstream()
    await client.nats.publish(client.subject("commands"), b"marker")

    async def stored() -> list[bytes]:
        state = (await jetstream.stream_info(COMMANDS)).state
        numbers = range(state.first_seq, state.last_seq + 1) if state.messages else []
        bodies = [(await jetstream.get_msg(COMMANDS, number)).data for number in numbers]
        assert b"marker" in bodies
        return bodies

    return (await eventually(stored))[:-1]


@pytest.mark.parametrize(
    "headers",
    [
        {"Nats-Rollup": "all"},
        {"Nats-TTL": "1s"},
        {"Nats-Schedule": "@at 2000-01-01T00:00:00Z", "Nats-Schedule-Target": THEIRS_STORED},
        {"Nats-Batch-Id": "batch", "Nats-Batch-Sequence": "1", "Nats-Batch-Commit": "1"},
    ],
    ids=["rollup", "ttl", "schedule", "batch"],
)
async def test_a_command_with_a_header_that_steers_the_stream_is_not_stored(
    services: Client, client: Plain, headers: dict[str, str]
) -> None:
    await client.nats.publish(client.subject("commands"), b"hostile", headers=headers)

    assert await stored_before_marker(services, client) == [b"theirs"]


async def test_the_stream_sends_no_acknowledgement_that_a_client_could_aim(
    services: Client, client: Plain
) -> None:
    for target in (THEIRS, client.subject("replies"), client.subject("commands")):
        await client.nats.publish(client.subject("commands"), b"ours", reply=target)

    assert await stored_before_marker(services, client) == [b"theirs", *[b"ours"] * 3]
    await services.publish(client.subject("replies"), b"marker")
    assert (await client.replies.next_msg(10)).data == b"marker"
