"""What time causes."""

from datetime import UTC, datetime, timedelta

import pytest

from taskloom import InvalidTransition, limits
from tests.support.steps import (
    add,
    clock_passes,
    current_board,
    fail,
    history,
    listed,
    logged,
    reaches,
)
from tests.support.wire import request

MOMENT = 0.05


async def test_an_overdue_task_is_reported_once_for_each_attempt_and_never_released(loom):
    await add(loom, "slow", timeout_minutes=MOMENT / 60)

    for _ in range(2):
        await loom.claim("slow")
        await clock_passes(loom, 2 * MOMENT)
        assert await listed(loom, overdue=True, status="claimed") == ["slow"]
        assert [cause.kind for cause in (await current_board(loom)).attention] == ["overdue"]
        await loom.release("slow")

    assert await history(loom, "slow") == ["created", *["claimed", "overdue", "released"] * 2]


async def test_silence_releases_a_leased_task_and_keeps_its_assignment(team, loom):
    ada = await team.join("ada")
    await add(loom, "job")
    await loom.assign("job", "ada")

    await ada.claim("job", lease_seconds=MOMENT)

    assert (await reaches(loom, "job", "pending")).assigned_to == "ada"
    with pytest.raises(InvalidTransition):
        await ada.complete("job")


async def test_the_third_expiry_in_a_row_fails_the_task(loom):
    await add(loom, "job")

    for _ in range(limits.LEASE_EXPIRIES):
        await loom.claim_next(lease_seconds=MOMENT, wait_seconds=30)

    assert (await reaches(loom, "job", "failed")).attempt == limits.LEASE_EXPIRIES
    assert "lease" in (await loom.why("job")).causes[0].message


async def test_a_heartbeat_moves_the_lease_and_leaves_no_trace(loom):
    await add(loom, "job")
    claimed = await loom.claim("job", lease_seconds=60)

    renewed = await loom.heartbeat("job")

    assert (await loom.get("job")).lease_expires_at > claimed.lease_expires_at
    assert renewed.version == claimed.version
    assert await history(loom, "job") == ["created", "claimed"]


async def test_review_suspends_the_timers_and_a_rejection_restarts_them(wire, loom):
    await add(loom, "job", timeout_minutes=MOMENT / 60)
    claim = request("task.claim", task="job", start=True, lease_seconds=MOMENT)
    await wire.send([claim, request("task.submit", task="job")])

    await clock_passes(loom, 2 * MOMENT)
    assert await history(loom, "job") == ["created", "claimed", "submitted"]

    await loom.reject("job", "Again")
    await reaches(loom, "job", "pending")
    assert (await history(loom, "job"))[3:] == ["rejected", "overdue", "released"]


async def test_a_scheduled_task_is_announced_when_its_time_comes(loom):
    moment = datetime.now(UTC) + timedelta(seconds=1)
    await add(loom, "later", scheduled_at=moment)
    await add(loom, "much-later", scheduled_at="2999-01-01")

    [event] = await logged(loom, "later", "task.available")

    assert event.time >= moment
    assert await listed(loom, ready=True) == ["later"]


async def test_a_failed_task_is_retried_as_often_as_it_asks_and_stays_assigned(loom):
    await loom.configure(retry_backoff_seconds=MOMENT)
    await add(loom, "flaky", max_retries=1)
    await loom.assign("flaky", "admin")

    await fail(loom, "flaky")
    retried = await reaches(loom, "flaky", "pending")
    await fail(loom, "flaky")
    await clock_passes(loom, 4 * MOMENT)

    assert (retried.retry_count, retried.assigned_to) == (1, "admin")
    assert (await loom.get("flaky")).status == "failed"
