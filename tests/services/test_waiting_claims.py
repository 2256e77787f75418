"""Claims that wait: in the writer if they have a lease, and outside it if not."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from taskloom import Client, Expired, Unavailable
from tests.support.plain import next_json
from tests.support.steps import add, finish, history, ids, reaches, round_trip, waiting_claim
from tests.support.wire import Wire, outcome, request


@pytest.fixture(params=[60, None], ids=["leased", "unleased"])
def lease(request):
    return {"lease_seconds": request.param}


async def test_a_waiting_claim_gets_a_new_task(team, loom, lease):
    claim = await waiting_claim(await team.join("ada"), **lease)

    await add(loom, "job")

    assert [(task.id, task.assignee) for task in await claim] == [("job", "ada")]


async def test_each_new_task_goes_to_the_longest_waiting_claim_that_may_take_it(team, loom):
    picky = await waiting_claim(await team.join("ada"), lease_seconds=60, tags=["db"])
    others = [await waiting_claim(await team.join(name), lease_seconds=60) for name in ("a", "b")]

    await loom.create_many([{"id": name, "title": name} for name in ("first", "second")])
    await add(loom, "third", tags=["db"])

    assert [ids(await claim) for claim in (*others, picky)] == [["first"], ["second"], ["third"]]


async def test_a_waiting_claim_gets_a_task_whose_dependency_completes(team, loom, lease):
    await add(loom, "first")
    await add(loom, "second", depends_on=["first"], tags=["mine"])
    claim = await waiting_claim(await team.join("ada"), tags=["mine"], **lease)

    await finish(loom, "first")

    assert ids(await claim) == ["second"]


async def test_a_waiting_claim_gets_a_task_whose_time_comes(loom, lease):
    claim = await waiting_claim(loom, **lease)
    moment = datetime.now(UTC) + timedelta(seconds=0.2)

    await add(loom, "later", scheduled_at=moment)

    [task] = await claim
    assert task.claimed_at >= moment


@pytest.mark.parametrize("change", [{"tags": ["mine"]}, {"scheduled_at": None}], ids=str)
async def test_a_waiting_claim_gets_a_task_that_an_edit_brings_into_reach(loom, lease, change):
    out_of_reach = {"tags": []} if "tags" in change else {"scheduled_at": "2999-01-01"}
    await add(loom, "job", **{"tags": ["mine"]} | out_of_reach)
    claim = await waiting_claim(loom, tags=["mine"], **lease)

    await loom.update("job", **change)

    assert ids(await claim) == ["job"]


async def test_a_waiting_claim_gets_the_tasks_of_a_project_that_moves_into_its_own(loom, lease):
    await add(loom, "outer", "inner", kind="project")
    await add(loom, "job", project="inner")
    claim = await waiting_claim(loom, project="outer", **lease)

    await loom.update("inner", project="outer")

    assert ids(await asyncio.wait_for(claim, 20)) == ["job"]


async def test_many_waiting_claims_each_get_another_task(loom, lease):
    claims = [await waiting_claim(loom, **lease) for _ in range(5)]

    created = await asyncio.gather(*(loom.create("Work") for _ in claims))

    won = [task for tasks in await asyncio.gather(*claims) for task in tasks]
    assert sorted(ids(won)) == sorted(ids(created))


async def test_the_claim_that_has_waited_longest_in_the_writer_is_served_first(loom):
    claims = [await waiting_claim(loom, lease_seconds=60) for _ in range(3)]

    await add(loom, "a", "b", "c")

    assert [ids(tasks) for tasks in await asyncio.gather(*claims)] == [["a"], ["b"], ["c"]]


async def test_a_wait_that_finds_nothing_ends_with_no_tasks(loom, lease):
    assert await loom.claim_next(wait_seconds=0.1, **lease) == []


async def test_a_wait_ends_at_its_deadline(loom, lease):
    deadline = datetime.now(UTC) + timedelta(seconds=0.1)

    with pytest.raises(Expired):
        await asyncio.wait_for(loom.claim_next(wait_seconds=60, deadline=deadline, **lease), 20)


async def test_a_cancelled_claim_wins_nothing(loom, lease):
    claim = await waiting_claim(loom, **lease)
    claim.cancel()
    await round_trip(loom)

    await add(loom, "job")
    await round_trip(loom)

    assert await history(loom, "job") == ["created"]


async def test_a_claim_that_is_cancelled_as_it_wins_gives_its_task_back(loom, lease):
    claim = await waiting_claim(loom, **lease)

    await add(loom, "job")
    cancelled = claim.cancel()
    await asyncio.wait([claim])
    await round_trip(loom)

    assert claim.cancelled() == cancelled
    assert await reaches(loom, "job", "pending" if cancelled else "claimed")


async def test_the_claim_of_a_client_that_has_closed_wins_nothing(team, loom, wire):
    async with Client.connect(team.nats_url, team.token) as leaving:
        claim = await waiting_claim(leaving, lease_seconds=60)
        replies = await wire.subscribe(wire.subject("replies", client="*"))

    with pytest.raises(Unavailable):
        await claim
    assert outcome(await next_json(replies)) == "EXPIRED"
    await add(loom, "job")
    assert await history(loom, "job") == ["created"]


async def test_a_claim_without_a_lease_never_waits_in_the_writer(wire):
    reply = await wire.send(request("task.claim_next", wait_seconds=300))

    assert reply["result"] == {"tasks": [], "provisional": True}


async def test_what_a_vanished_caller_wins_comes_back_when_its_lease_runs_out(team, loom):
    async with Wire.connect(team.nats_url, team.token) as vanishing:
        await vanishing.post(request("task.claim_next", wait_seconds=60, lease_seconds=0.1))
        await vanishing.send(request("workspace.configure"))

    await add(loom, "job")

    assert (await reaches(loom, "job", "pending")).attempt == 1


async def test_a_waiting_claim_that_is_resent_wins_once(wire, loom):
    claim = request("task.claim_next", wait_seconds=60, lease_seconds=60)
    await wire.post(claim)
    await wire.post(claim | {"wait_seconds": 59})
    await wire.send(request("workspace.configure"))

    await add(loom, "a", "b")

    assert [task["id"] for task in (await wire.receive())["result"]["tasks"]] == ["a"]
    assert (await loom.get("b")).status == "pending"


async def test_resending_a_waiting_claim_does_not_make_it_wait_longer(wire):
    claim = request("task.claim_next", wait_seconds=0.5, lease_seconds=60)
    await wire.post(claim)
    await wire.post(claim | {"wait_seconds": 300})

    assert (await wire.receive())["result"] == {"tasks": []}
