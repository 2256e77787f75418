"""The streams on a cluster."""

import contextlib

import nats.errors
import pytest
from nats.js.errors import ServiceUnavailableError

from taskloom import limits
from taskloom.subjects import Sender
from taskloom_services.foundation import streams
from taskloom_services.foundation.streams import COMMANDS, declare_streams
from taskloom_services.local.checks import nats_connection
from tests.cluster.nats_cluster import NODES, NatsCluster
from tests.support import eventually


@pytest.fixture(scope="module")
async def connection(tmp_path_factory):
    async with NatsCluster.running(tmp_path_factory.mktemp("nodes")) as cluster:
        await cluster.make_meta_leader(NODES[0])
        async with nats_connection(cluster.service_settings["nats_url"]) as connected:
            yield connected


async def replicas_after_declaring(jetstream, replicas):
    async def declared():
        with contextlib.suppress(nats.errors.TimeoutError, ServiceUnavailableError):
            await declare_streams(jetstream, partitions=1, replicas=replicas)
            return {stream.config.num_replicas for stream in await jetstream.streams_info()}

    return await eventually(declared)


async def test_replicas_can_be_added_and_a_service_without_the_setting_keeps_them(connection):
    jetstream = connection.jetstream()

    assert await replicas_after_declaring(jetstream, 1) == {1}
    assert await replicas_after_declaring(jetstream, 3) == {3}
    assert await replicas_after_declaring(jetstream, 1) == {3}


async def test_a_flood_with_no_writer_neither_fills_the_disk_nor_shuts_others_out(
    connection, monkeypatch
):
    monkeypatch.setattr(streams, "COMMANDS_BYTES", limits.MIB)
    jetstream = connection.jetstream()
    await replicas_after_declaring(jetstream, 3)

    async def others_command_is_stored():
        await connection.publish(Sender("other", "key", "client").commands, bytes(100 * limits.KIB))
        info = await jetstream.stream_info(COMMANDS, f"{streams.partition_prefix(0)}.other.>")
        return info.state if info.state.subjects else None

    for client in range(40):
        await connection.publish(
            Sender("flood", "key", str(client)).commands, bytes(100 * limits.KIB)
        )

    state = await eventually(others_command_is_stored)
    assert state.last_seq > 40
    assert state.bytes <= limits.MIB
