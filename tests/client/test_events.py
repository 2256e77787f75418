"""Following the log with no gap and no repeat."""

import asyncio
from contextlib import aclosing

import pytest

from taskloom import Client, InvalidCommand, Unauthenticated, Unavailable, limits, subscription
from tests.support.steps import add, finish, round_trip


async def take(events, count):
    return [(await anext(events)).seq for _ in range(count)]


async def churn(client, count):
    await asyncio.gather(*(finish_new(client) for _ in range(count // 3)))


async def finish_new(client):
    await finish(client, (await client.create("Work")).id)


@pytest.mark.parametrize("after", [0, 2, 3, 7])
async def test_events_start_from_any_position_and_go_on_live(loom, after):
    await churn(loom, 3)

    async with aclosing(loom.events(after)) as events:
        seqs, _ = await asyncio.gather(take(events, 63 - after), churn(loom, 60))

    assert seqs == list(range(after + 1, 64))


async def test_events_start_by_default_after_the_last_reply(loom):
    await add(loom, "before")

    async with aclosing(loom.events()) as events:
        await add(loom, "after")

        assert (await anext(events)).subject == "after"


async def test_a_backlog_of_several_pages_is_replayed(loom):
    count = 2 * limits.PAGE_ITEMS + 1
    await loom.create_project("Large", [{"title": "Work"}] * (count - 1))

    async with aclosing(loom.events(0)) as events:
        assert await take(events, count) == list(range(1, count + 1))


async def test_events_can_be_filtered_by_task_and_type(loom):
    await add(loom, "a", "b")
    await finish(loom, "a")
    await finish(loom, "b")

    async with aclosing(loom.events(0, task="b", types=["task.created", "task.completed"])) as own:
        assert await take(own, 2) == [2, 6]


@pytest.mark.parametrize("buffer", [1, 1000], ids=["all", "some"])
async def test_live_events_that_are_lost_come_from_the_log(loom, monkeypatch, buffer):
    monkeypatch.setattr(subscription, "BUFFER_BYTES", buffer)
    monkeypatch.setattr(subscription, "SILENCE_SECONDS", 0.05)

    async with aclosing(loom.events(0)) as events:
        following = asyncio.create_task(take(events, 64))
        await round_trip(loom)
        await churn(loom, 60)
        await churn(loom, 3)
        await loom.create("The last, which leaves no gap" + "." * 400)

        assert await following == list(range(1, 65))


async def test_events_go_on_across_outages(rig, rig_team):
    loom = rig_team.admin

    async with aclosing(loom.events(0)) as events:
        following = asyncio.create_task(take(events, 18))
        await churn(loom, 6)
        await rig.restart_nats(wipe=True)
        await churn(loom, 6)
        await rig.kill("writer")
        await asyncio.gather(churn(loom, 6), rig.start("writer"))

        assert await following == list(range(1, 19))


async def test_following_ends_when_the_key_is_revoked(team, loom):
    ada = await team.join("ada")
    following = asyncio.create_task(take(ada.events(), 2))

    await loom.revoke_key((await ada.info()).caller.key)

    with pytest.raises(Unauthenticated):
        await following


async def test_following_ends_when_the_client_closes(team):
    async with Client.connect(team.nats_url, team.token) as client:
        following = asyncio.create_task(take(client.events(), 1))
        await round_trip(client)

    with pytest.raises(Unavailable):
        await following


async def test_an_unknown_event_type_is_refused_at_once(loom):
    with pytest.raises(InvalidCommand, match=r"there is no event task\.complete\."):
        loom.events(types=["task.complete"])
