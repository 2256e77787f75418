"""A command takes effect once."""

import asyncio

import nats

from taskloom.link import Link
from taskloom.subjects import Sender
from taskloom.tokens import Token
from taskloom_services.writer import receipts
from taskloom_services.writer.inbox import read_items
from tests.support import eventually
from tests.support.steps import add, listed
from tests.support.wire import Wire, outcome, outcomes, request


async def test_a_repeat_gets_the_first_reply_though_the_task_has_moved_on(wire, loom):
    await add(loom, "job")
    claim = request("task.claim", task="job")
    first = await wire.send(claim)
    await loom.release("job")

    assert await wire.send(claim) == first
    assert (await loom.get("job")).status == "pending"


async def test_a_repeat_gets_the_first_refusal_though_it_would_succeed_now(wire, loom):
    claim = request("task.claim", task="job")
    first = await wire.send(claim)
    await add(loom, "job")

    assert outcome(first) == "TASK_NOT_FOUND"
    assert await wire.send(claim) == first


async def test_a_repeat_within_one_message_takes_effect_once(wire, loom):
    create = request("task.create", title="Once")

    first, second, other = await wire.send([create, create, create | {"title": "Other"}])

    assert first == second
    assert outcome(other) == "IDEMPOTENCY_CONFLICT"
    assert await listed(loom) == ["T-1"]


async def test_a_conflict_leaves_the_first_receipt_as_it_was(wire):
    create = request("task.create", title="First")
    first = await wire.send(create)

    assert outcome(await wire.send(create | {"title": "Second"})) == "IDEMPOTENCY_CONFLICT"
    assert await wire.send(dict(reversed(create.items()))) == first


async def test_two_keys_may_use_the_same_id(team, loom):
    ada = await team.join("ada")

    for client in (loom, ada):
        await client.create("Same", command_id="same")

    assert await listed(loom) == ["T-1", "T-2"]


async def test_an_expired_command_leaves_its_id_free(wire):
    create = request("task.create", title="Late")

    assert outcome(await wire.send(create | {"deadline": "2020-01-01"})) == "EXPIRED"
    assert outcome(await wire.send(create)) == "ok"


async def test_a_revoked_key_gets_its_first_outcome_and_nothing_new(stack, team, loom):
    token = await team.token_for("ada")
    key = Token.parse(token).key
    create = request("task.create", title="Before")
    async with Wire.connect(team.nats_url, token) as wire:
        first = await wire.send(create)
    await loom.revoke_key(key)

    # Its own connection is dropped, so the services' stands in for a resend left in the stream.
    async with (
        await nats.connect(stack.services_nats_url) as connection,
        Link(connection, team.workspace, key) as link,
    ):
        repeat, new, read = await asyncio.gather(
            link.command(create),
            link.command(request("task.create", title="After")),
            link.query({"type": "task.list"}),
        )

    assert repeat == first
    assert outcomes([new, read]) == ["UNAUTHENTICATED"] * 2


async def test_a_receipt_outlives_the_writer_for_a_day_and_is_then_pruned(
    rig, rig_wire, rig_database
):
    async def age_receipts(hours):
        await rig_database.execute(
            "UPDATE reply_runs SET created_at = created_at - make_interval(hours => $1)", hours
        )

    async def old_one_is_gone():
        return not await rig_database.fetch(
            "SELECT FROM receipts WHERE command LIKE '%' || $1", old["id"]
        )

    async def stream_is_empty():
        return not await rig.stored_commands()

    old = request("task.create", title="Old")
    await rig_wire.send(old)
    await age_receipts(2)
    recent = [request("task.claim", task="T-2"), request("task.create", title="Recent")]
    first = await rig_wire.send(recent)
    await age_receipts(24)
    await eventually(stream_is_empty)  # As it would be after a real day.

    await rig.kill("writer")
    await rig.start("writer")
    await eventually(old_one_is_gone)

    assert outcomes(first) == ["TASK_NOT_FOUND", "ok"]
    assert await rig_wire.send(recent) == first
    assert (await rig_wire.send(old))["result"]["task"]["id"] == "T-3"


async def test_names_are_remembered_only_for_a_time_and_then_looked_up(
    rig_wire, rig_database, monkeypatch
):
    monkeypatch.setattr(receipts, "REMEMBERED_SECONDS", -1)
    known, create = receipts.Receipts(rig_database), request("task.create", title="Once")
    [item] = read_items(
        Sender(rig_wire.workspace, rig_wire.key, "client"), [{**create}], is_array=False
    )
    assert await known.find([item]) == {}
    await rig_wire.send(create)

    for batch in ({item.receipt: receipts.Receipt(item.digest, b"")}, {}):
        known.committing(batch)
        known.settled()

    assert not known._since
    assert list(await known.find([item])) == [item.receipt]
