"""Commands and queries as methods."""

import asyncio
import json
from datetime import UTC, datetime

import nats
import pytest

from taskloom import (
    ClaimLost,
    Client,
    IdempotencyConflict,
    InvalidCommand,
    LimitExceeded,
    Status,
    Task,
    TaskBlocked,
    TaskNotFound,
    Unauthenticated,
    Unavailable,
    limits,
)
from taskloom.tokens import Token
from tests.support.plain import confirmed
from tests.support.steps import add, listed, waiting_claim


async def test_results_are_typed(loom):
    due = datetime(2030, 1, 2, tzinfo=UTC)

    task = await loom.create("Job", due=due, tags=("db",))

    assert (type(task.status), task.due, task.tags) == (Status, due, ["db"])
    assert await loom.get(task.id) == task


async def test_tasks_are_made_claimed_and_completed_in_bulk(loom):
    ids = await loom.create_many({"title": title} for title in "ABC")
    [last] = await loom.create_many([{"title": "D", "depends_on": ids}])
    *_, third = await loom.claim_next(count=10, start=True)

    done = await loom.complete_many([ids[0], {"task": ids[1], "summary": "Done"}, third])

    assert done.unblocked_tasks == [last]
    assert (await loom.get(ids[1])).summary == "Done"


async def test_a_bulk_completion_carries_the_attempt_of_each_claim(loom):
    ids = await loom.create_many([{"title": "A"}])
    await loom.claim(ids[0], start=True)
    await loom.command("task.release", task=ids[0])
    await loom.command("task.claim", task=ids[0], start=True)

    with pytest.raises(ClaimLost):
        await loom.complete_many(ids)


async def test_a_patch_changes_fields_and_status_together(loom):
    await add(loom, "job")

    task = await loom.patch("job", priority="high", move_to="blocked", reason="Ask first")

    assert (task.priority, task.status, task.hold) == ("high", "blocked", "Ask first")


async def test_a_refusal_is_an_exception_of_its_own_type(loom):
    await add(loom, "first")
    await add(loom, "second", depends_on=["first"])

    with pytest.raises(TaskBlocked, match=r"second waits for first.*taskloom why second") as error:
        await loom.claim("second")

    assert error.value.details["blocked_by"] == ["first"]


async def test_a_refusal_reaches_only_its_own_caller(loom):
    results = await asyncio.gather(
        loom.create("Good"),
        loom.claim("ghost"),
        loom.create("\ud800"),
        loom.create("Not JSON", metadata={"value": object()}),
        loom.create("Huge", description="x" * limits.MESSAGE_BYTES),
        loom.create("Bad id", command_id="x" * (limits.REQUEST_ID_CHARACTERS + 1)),
        loom.create("Good"),
        return_exceptions=True,
    )

    assert [type(each) for each in results] == [
        *(Task, TaskNotFound, InvalidCommand, InvalidCommand),
        *(LimitExceeded, InvalidCommand, Task),
    ]


async def test_concurrent_calls_share_messages(stack, loom):
    async with await nats.connect(stack.services_nats_url) as operator:
        messages = await operator.subscribe(f"taskloom.commands.{loom.workspace}.>")
        await confirmed(operator)

        tasks = await asyncio.gather(*(loom.create(f"Task {n}") for n in range(50)))

        assert len(json.loads((await messages.next_msg(30)).data)) > 1
    assert [task.title for task in tasks] == [f"Task {n}" for n in range(50)]


async def test_concurrent_calls_too_large_for_one_message_are_split(loom):
    count = limits.MESSAGE_BYTES // limits.TEXT_BYTES + 1
    text = "x" * limits.TEXT_BYTES

    await asyncio.gather(*(loom.create("Large", context_notes=text) for _ in range(count)))

    assert (await loom.list(limit=1)).total == count


async def test_a_client_remembers_its_attempt(team, loom):
    former, current = await team.join("ada"), await team.join("ada")
    await add(loom, "job")
    await former.claim_next(start=True)
    await loom.release("job")
    await current.claim("job", start=True)

    for act in (former.heartbeat, former.submit, former.complete, former.release):
        with pytest.raises(ClaimLost):
            await act("job")
    for act in (former.fail, former.block):
        with pytest.raises(ClaimLost):
            await act("job", "Stale")

    assert (await former.note("job", "A note is welcome from anybody")).attempt == 2


async def test_a_manager_whose_own_claim_has_ended_can_release_the_next(team, loom):
    await add(loom, "job")
    await loom.claim("job")
    await loom.release("job")
    await (await team.join("ada")).claim("job")

    assert (await loom.release("job")).status == "pending"


async def test_a_command_id_makes_a_repeat_harmless_across_clients(team, loom):
    async with Client.connect(team.nats_url, team.token) as other:
        assert await other.create("Job", command_id="1") == await loom.create("Job", command_id="1")

    assert await listed(loom) == ["T-1"]


async def test_a_closed_client_refuses_at_once(team):
    async with Client.connect(team.nats_url, team.token) as client:
        pass

    for call in (client.create("Late"), client.list(), client.claim_next(wait_seconds=60)):
        with pytest.raises(Unavailable, match="closed"):
            await call
    with pytest.raises(Unavailable, match="closed"):
        await anext(client.events())


async def test_an_unknown_key_cannot_connect(stack):
    with pytest.raises(Unauthenticated):
        async with Client.connect(stack.nats_url, Token.generate("default").text):
            pass


async def test_an_admin_sees_keys_actors_and_settings(team, loom):
    credential = await loom.create_key("ada", "manager", human=True)
    await loom.revoke_key(credential.key)
    await loom.configure(dependency_until="settled")

    keys, actors, info = await loom.list_keys(), await loom.list_actors(), await loom.info()

    assert [(key.actor, key.revoked_at is None) for key in keys] == [
        ("admin", True),
        ("ada", False),
    ]
    assert [(actor.name, actor.human) for actor in actors] == [("ada", True), ("admin", True)]
    assert (info.caller.actor, info.settings["dependency_until"]) == ("admin", "settled")


async def test_an_id_that_is_still_waiting_cannot_take_another_commands_reply(loom):
    waiting = await waiting_claim(loom, lease_seconds=60, command_id="same")

    with pytest.raises(IdempotencyConflict):
        await loom.create("Other", command_id="same")
    await loom.create("Job", task="job")

    assert [task.id for task in await waiting] == ["job"]


async def test_id_chooses_the_id_of_a_new_task_or_project(loom):
    task = await loom.create("A", id="mine")
    plan = await loom.create_project("P", [{"title": "B"}], id="ours")

    assert (task.id, plan.project.id) == ("mine", "ours")
    with pytest.raises(InvalidCommand, match="both"):
        await loom.create("C", id="one", task="other")


async def test_other_methods_refuse_an_id(loom):
    await add(loom, "job")

    for call in (
        loom.update("job", id="x"),
        loom.claim("job", id="x"),
        loom.claim_next(id="x"),
        loom.configure(id="x"),
        loom.list(id="x"),
    ):
        with pytest.raises(InvalidCommand, match="takes no `id`"):
            await call


async def test_the_id_of_a_plain_command_is_its_idempotency_key(loom):
    first = await loom.command("task.create", id="once", title="A")

    assert await loom.command("task.create", id="once", title="A") == first
