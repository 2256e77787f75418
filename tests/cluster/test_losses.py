"""Any one part of an installation can be lost. `Load` checks that no command or event is."""

import asyncio
import contextlib

import pytest

from taskloom import Client
from taskloom_services.foundation.streams import EVENTS
from taskloom_services.local.checks import check_postgres, nats_connection, postgres_connection
from taskloom_services.local.waiting import NotWorking
from tests.cluster.installation import Installation
from tests.cluster.load import Load, every_service_works
from tests.cluster.nats_cluster import NODES
from tests.support import eventually
from tests.support.plain import Plain
from tests.support.steps import add

WRITERS_WAITING = """
    SELECT pid FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND application_name LIKE 'taskloom commits %'
"""


@pytest.mark.parametrize("lost", [Installation.killed, Installation.paused])
async def test_losing_one_of_each_service_loses_nothing(installation, lost):
    async with (
        Load.on(installation) as load,
        lost(installation, "writer-1"),
        lost(installation, "others-1"),
    ):
        await load.flows()
        await every_service_works(installation.gateways["others-2"], installation.token)


@pytest.mark.parametrize(
    ("node", "lost", "leads_stream"),
    [("nats-1", Installation.killed, False), ("nats-2", Installation.paused, True)],
)
async def test_losing_a_nats_node_loses_nothing(installation, node, lost, leads_stream):
    await installation.nats.make_meta_leader(node)
    await installation.nats.make_stream_leader(node if leads_stream else "nats-3")

    async with Load.on(installation) as load, lost(installation, node):
        await load.flows()
        await every_service_works(installation.gateways["others-2"], installation.token)


async def test_losing_the_streams_leader_loses_no_command_and_no_lease(installation):
    """Heartbeats are dropped during an election, so the holder is given more time."""
    await installation.nats.make_stream_leader("nats-3")
    async with (
        Load.on(installation) as load,
        Client.connect(installation.gateways["others-1"], installation.token) as loom,
    ):
        await add(loom, "leased")
        claimed = await loom.claim("leased", lease_seconds=8)

        async def after_the_lease():
            task = await loom.get("leased")
            return task if task.lease_expires_at != claimed.lease_expires_at else None

        async with installation.killed("nats-3"):
            task, _ = await asyncio.gather(eventually(after_the_lease), load.flows())

        assert task.status == "claimed"


async def test_every_consumer_has_a_copy_on_every_node(installation):
    """A follower whose consumer is lost with a node would never be woken again."""
    async with nats_connection(installation.settings["nats_url"]) as connection:

        async def copies():
            found = await connection.jetstream().consumers_info(EVENTS)
            return {1 + len(consumer.cluster.replicas or ()) for consumer in found}

        assert await eventually(copies) == {len(NODES)}


async def test_a_hung_auth_service_turns_no_client_away(installation):
    async with installation.paused("others-1"):
        for node in 4 * list(installation.nats.nodes.values()):
            async with Plain.connect(node.client_url, installation.token) as plain:
                assert plain.nats.is_connected


async def test_a_service_never_takes_the_replica_for_its_database(installation):
    with pytest.raises(NotWorking, match="None of the hosts"):
        await check_postgres(installation.postgres.urls["replica"])


async def test_a_revoked_key_is_disconnected_from_every_node(installation):
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        admin = await enter(Client.connect(installation.gateways["others-1"], installation.token))
        leaked = await admin.create_key("ada")
        urls = [node.client_url for node in installation.nats.nodes.values()]
        connections = [(await enter(Plain.connect(url, leaked.token))).nats for url in urls]

        await admin.revoke_key(leaked.key)

        await eventually(lambda: all(each.is_closed for each in connections))


async def test_a_commit_that_the_replica_lacks_is_not_acknowledged(installation):
    """Ending a commit's wait for the replica makes its receipt visible on the primary alone."""
    async with (
        Client.connect(installation.gateways["others-1"], installation.token) as loom,
        postgres_connection(installation.postgres.primary_url) as primary,
    ):

        async def waiting():
            return {pid for (pid,) in await primary.fetch(WRITERS_WAITING)}

        async with installation.paused("replica"):
            creating = asyncio.create_task(loom.create("Once", task="unreplicated"))
            [committer] = await eventually(waiting)
            await primary.execute("SELECT pg_terminate_backend($1)", committer)
            await eventually(
                lambda: primary.fetchval("SELECT id FROM tasks WHERE id = 'unreplicated'")
            )

            async def successor_waits_or_answers():
                return creating.done() or await waiting() - {committer}

            await eventually(successor_waits_or_answers)
            assert not creating.done()

        assert (await creating).version == 1


async def test_moving_to_the_promoted_replica_loses_nothing(installation):
    async with Load.on(installation) as load:
        async with installation.deposed("primary"):
            await load.flows()
        async with installation.killed("writer-1"):
            pass
        await installation.until_whole()
        await load.flows()
        await every_service_works(installation.gateways["others-2"], installation.token)
