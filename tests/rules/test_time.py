"""Overdue tasks, leases, deadlines, schedules and retries."""

from datetime import timedelta

import pytest

from tests.rules.states import task_in
from tests.rules.world import START

HOUR = 3600


def lease(world, seconds=30):
    world.send("claim", "a", by="ada", start=True, lease_seconds=seconds)


def later(world, seconds):
    return world.now + timedelta(seconds=seconds)


def test_an_overdue_task_is_reported_once_an_attempt_and_never_released(world):
    world.send("create", "a", timeout_minutes=1)
    for _ in range(2):
        version = world.send("claim", "a", by="ada")["task"]["version"]
        world.tick("a", after=59)
        assert world.logged == []
        world.tick("a", after=1)
        assert world.logged == [("task.overdue", "a")]
        world.tick("a", after=100 * HOUR)
        assert (world.logged, world["a"].status, world["a"].version) == ([], "claimed", version)
        world.send("release", "a")


def test_a_longer_timeout_takes_a_task_off_the_attention_list(world):
    task_in(world, "claimed")
    world.tick("a", after=HOUR)
    assert world.cards["a"].trouble == "overdue"

    world.send("update", "a", timeout_minutes=120)
    assert (world["a"].overdue_at, world.cards["a"].trouble) == (START + timedelta(hours=2), None)


def test_a_task_that_overruns_a_longer_timeout_too_returns_to_the_attention_list(world):
    task_in(world, "claimed")
    world.tick("a", after=HOUR)
    world.send("update", "a", timeout_minutes=120)
    assert world["a"].wake_at == START + timedelta(hours=2)

    world.tick("a", after=HOUR)

    assert (world.logged, world.cards["a"].trouble) == ([("task.overdue", "a")], "overdue")


def test_a_task_that_overruns_again_after_a_rejection_returns_to_the_attention_list(world):
    task_in(world, "in_progress")
    world.tick("a", after=HOUR)
    world.send("submit", "a", by="ada")
    world.send("reject", "a")
    assert (world["a"].wake_at, world.cards["a"].trouble) == (later(world, HOUR), None)

    world.tick("a", after=HOUR)

    assert (world.logged, world.cards["a"].trouble) == ([("task.overdue", "a")], "overdue")


def test_silence_releases_a_leased_task_and_keeps_its_assignment(world):
    task_in(world, "pending", assigned=True)
    lease(world)
    world.tick("a", after=30)

    assert (world["a"].status, world["a"].assigned_to) == ("pending", "ada")
    assert world.logged == [("task.released", "a")]


def test_a_heartbeat_renews_the_lease_with_no_event_and_no_version(world):
    task_in(world, "pending")
    lease(world)
    world.wait(29)
    world.send("heartbeat", "a", by="ada")
    assert (world.logged, world["a"].version) == ([], 2)

    world.tick("a", after=29)
    assert world["a"].status == "in_progress"


@pytest.mark.parametrize(("interrupted", "status"), [(False, "failed"), (True, "pending")])
def test_only_the_third_expiry_in_a_row_fails_a_task(world, interrupted, status):
    task_in(world, "pending")
    for expiry in range(3):
        if interrupted and expiry == 2:
            lease(world)
            world.send("release", "a", by="ada")
        lease(world)
        world.tick("a", after=30)

    assert world["a"].status == status


def test_review_suspends_both_timers_and_a_rejection_restarts_them(world):
    task_in(world, "pending")
    lease(world)
    world.send("submit", "a", by="ada")
    world.tick("a", after=2 * HOUR)
    assert world.logged == []

    world.send("reject", "a")
    assert world["a"].lease_expires_at == later(world, 30)
    assert world["a"].overdue_at == later(world, HOUR)


@pytest.mark.parametrize(("seconds", "grace"), [(30, 30), (1, 5)])
def test_time_during_which_the_server_was_down_expires_nothing(world, seconds, grace):
    task_in(world, "pending")
    lease(world, seconds)
    world.restart(down_for=600)

    world.tick("a", after=grace - 1)
    assert world["a"].status == "in_progress"
    world.tick("a", after=1)
    assert world["a"].status == "pending"


def test_a_command_past_its_deadline_expires(world):
    task_in(world, "pending")

    assert world.refusal("claim", "a", deadline=later(world, -1)).code == "EXPIRED"
    assert world.send("claim", "a", deadline=later(world, 1))["task"]["status"] == "claimed"


def test_a_scheduled_task_is_claimable_from_its_time_with_or_without_the_clock(world):
    world.send("create", "a", scheduled_at=later(world, 60))
    assert world.refusal("claim", "a").code == "TASK_SCHEDULED"
    assert world.claim_next() == []

    world.wait(60)
    assert world.claim_next() == ["a"]


def test_the_clock_announces_once_that_a_schedule_has_come(world):
    world.send("create", "a", scheduled_at=later(world, 60))
    world.tick("a", after=60)

    assert world.logged == [("task.available", "a")]
    assert (world["a"].version, world["a"].wake_at) == (1, None)


def test_null_clears_a_schedule(world):
    world.send("create", "a", scheduled_at=later(world, 60))
    world.send("update", "a", scheduled_at=None)

    assert world.claim_next() == ["a"]


def test_retries_come_after_a_doubling_backoff_and_keep_the_assignment(world):
    task_in(world, "in_progress", assigned=True, max_retries=2)
    for backoff in (5, 10):
        world.send("fail", "a")
        world.tick("a", after=backoff - 1)
        assert (world["a"].status, world.cards["a"].trouble) == ("failed", None)
        world.tick("a", after=1)
        assert (world.logged, world["a"].assigned_to) == ([("task.retried", "a")], "ada")
        world.send("claim", "a", by="ada")

    world.send("fail", "a")
    assert (world["a"].wake_at, world.cards["a"].trouble) == (None, "failed")


@pytest.mark.parametrize("max_retries", [1, 2])
def test_nothing_in_a_cancelled_project_is_retried_by_itself(world, max_retries):
    world.plan("p", [])
    task_in(world, "failed", project="p", max_retries=1)
    world.send("cancel", "p")
    world.send("update", "a", max_retries=max_retries)

    world.tick("a", after=HOUR)
    assert world["a"].status == "failed"


def test_a_task_moved_out_of_a_cancelled_project_can_be_given_retries(world):
    world.plan("p", [])
    task_in(world, "failed", project="p")
    world.send("cancel", "p")
    world.send("update", "a", project=None, max_retries=1)

    world.tick("a", after=HOUR)
    assert world["a"].status == "pending"


@pytest.mark.parametrize("verb", ["tick", "reconcile"])
def test_not_even_an_admin_acts_as_the_system(world, verb):
    task_in(world, "pending")
    assert world.refusal(verb, "a", by="root").code == "FORBIDDEN"
