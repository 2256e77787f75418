"""A pool's queue of ready tasks outlasts a commit, and stays right."""

from datetime import timedelta

import pytest


def test_a_pool_that_was_just_claimed_from_needs_no_read(world):
    assert world.claim_next() == []
    world.commit()
    world.send("create", "low", priority="low")
    world.commit()
    world.send("create", "high", priority="high")
    world.commit()

    assert world.claim_next(count=3) == ["high", "low"]
    assert world.loads == 0


@pytest.mark.parametrize("cached", [True, False])
def test_a_scheduled_task_is_found_once_it_is_due_with_no_word_from_the_clock(world, cached):
    world.send("create", "later", scheduled_at=world.now + timedelta(seconds=10))
    if not cached:
        world.evict()
    assert world.claim_next() == []

    world.wait(10)

    assert world.claim_next() == ["later"]


def test_tasks_that_move_with_their_project_are_found_in_the_new_one(world):
    world.plan("outer", [])
    world.plan("inner", [{"id": "job"}])
    assert world.claim_next(project="outer") == []
    world.commit()

    world.send("update", "inner", project="outer")
    world.commit()

    assert world.claim_next(project="outer") == ["job"]
