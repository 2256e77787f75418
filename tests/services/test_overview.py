"""Cards, a project's graph and timeline, the flow, and a cancellation that is only tried."""

import asyncio

import pytest

from taskloom import Forbidden, Status
from taskloom.overview import LiveCard


async def finish(worker, task):
    await worker.claim(task, start=True)
    await worker.complete(task)


async def test_cards_hold_what_is_open_or_failed_and_the_latest_closed(loom):
    for name in ("old", "new", "broken", "dropped"):
        await loom.create(name, task=name)
    open_task = await loom.create("Open", tags=["ui"], description="Long. " * 2000)
    await finish(loom, "old")
    await finish(loom, "new")
    await loom.claim("broken", start=True)
    await loom.fail("broken", "No disk")
    await loom.cancel("dropped")

    snapshot = await loom.cards(closed=1)

    assert [card.id for card in snapshot.cards] == ["new", "broken", "dropped", open_task.id]
    assert snapshot.cards[-1] == LiveCard.of(open_task)
    assert not snapshot.truncated


async def test_cards_are_exactly_those_of_their_seq_while_tasks_arrive(loom):
    async def create_many():
        for number in range(100):
            await loom.create(f"Task {number}")

    before = (await loom.cards()).seq
    creating = asyncio.create_task(create_many())
    while not creating.done():
        snapshot = await loom.cards()
        assert len(snapshot.cards) == snapshot.seq - before
    await creating


async def test_a_graph_has_nested_tasks_and_their_dependencies_elsewhere(loom):
    await loom.create("Elsewhere", task="outside")
    await loom.create("Unrelated")
    await loom.create("Shop", task="shop", kind="project")
    await loom.create("Cart", task="cart", kind="project", project="shop")
    await loom.create("Pay", task="pay", project="cart", depends_on=["outside"])
    await finish(loom, "outside")

    edges = {card.id: card.depends_on for card in (await loom.graph("shop")).cards}

    assert edges == {"outside": [], "shop": [], "cart": [], "pay": ["outside"]}


async def test_a_timeline_tells_who_worked_when_and_survives_a_rebuild(loom, team):
    ada, lin = await team.join("ada"), await team.join("lin")
    await loom.create("Shop", task="shop", kind="project")
    await loom.create("Pay", task="pay", project="shop")
    await ada.claim("pay", start=True)
    await loom.timeline("shop")
    await ada.fail("pay", "Declined")
    await loom.retry("pay")
    claimed = await lin.claim("pay", start=True)
    await lin.submit("pay")
    await loom.timeline("shop")
    await loom.reject("pay", "Again")

    timeline = await loom.timeline("shop")

    stints = [(each.actor, each.attempt, each.outcome) for each in timeline.stints]
    assert stints == [("ada", 1, "failed"), ("lin", 2, "in_review"), ("lin", 2, None)]
    assert timeline.stints[1].started_at == claimed.claimed_at
    assert (await loom.timeline("shop", limit=2)).truncated
    await loom.rebuild_board()
    assert await loom.timeline("shop") == timeline


async def test_the_flow_counts_tasks_and_the_time_in_each_status_once(loom):
    await loom.create("Shop", task="shop", kind="project")
    created = await loom.create("Pay", task="pay", project="shop")
    await loom.create("Drop", task="drop")
    claimed = await loom.claim("pay", start=True)
    completed = await loom.complete("pay")
    await loom.flow()
    await loom.rebuild_board()

    flow = await loom.flow(period_minutes=1, periods=5)

    assert len(flow.periods) == 5
    assert sum(period.created for period in flow.periods) == 2
    assert sum(period.completed for period in flow.periods) == 1
    assert {stay.status: stay.seconds for stay in flow.stays if stay.count} == {
        Status.PENDING: (claimed.claimed_at - created.created_at).total_seconds(),
        Status.IN_PROGRESS: (completed.completed_at - claimed.claimed_at).total_seconds(),
    }


async def test_a_dry_run_of_cancel_changes_nothing_and_foretells_the_real_one(loom, team):
    await loom.create("Shop", task="shop", kind="project")
    await loom.create("Pay", task="pay", project="shop")
    await loom.create("Needs it", task="needy", depends_on=["pay"])
    await loom.create("Can do without", task="easy", depends_on=["shop"], until="settled")
    before = await loom.cards()

    tried = await loom.cancel("shop", dry_run=True)

    assert tried.status is Status.PENDING
    assert await loom.cards() == before
    with pytest.raises(Forbidden):
        await (await team.join("ada")).cancel("shop", dry_run=True)
    for outcome in (tried, await loom.cancel("shop")):
        effects = outcome.cancelled_tasks, outcome.stuck_tasks, outcome.unblocked_tasks
        assert effects == (["pay"], ["needy"], ["easy"])
