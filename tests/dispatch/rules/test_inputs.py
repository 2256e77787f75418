"""Dependencies that a task gains after its launch was taken."""

import pytest

from tests.dispatch.rules.shop import COMMIT


def complete(shop, task):
    shop.send("submit", task, by=shop.working(task))
    shop.send("approve", task)


@pytest.fixture
def done(shop):
    shop.add("done")
    complete(shop, "done")
    shop.work_off("done")
    return "done"


def test_work_that_is_gained_while_a_launch_starts_comes_with_its_first_prompt(shop):
    started = shop.reserve(shop.launch())
    shop.add("b")
    shop.send("depend", "a", depends_on=["b"])
    complete(shop, "b")
    shop.work_off("b")
    session = {"repository": "/repo", "worktree": "/tree"}
    shop.record(shop.launch(), started["fence"], session=session)

    prompted = shop.reserve(shop.launch())

    assert (started["commits"], prompted["commits"]) == ({}, {"b": COMMIT})
    assert [each.kind for each in shop.launch().deliveries] == ["first"]


def test_a_met_dependency_interrupts_a_turn_for_a_merge_and_the_claim_goes_on(shop, done):
    launch = shop.working()

    shop.send("depend", "a", depends_on=[done])

    assert (shop.launch().due, shop.launch().delivery.kind) == ("deliver", "merge")
    assert shop.reserve(shop.launch())["commits"] == {done: COMMIT}
    assert (shop["a"].status, shop["a"].session_id) == ("in_progress", launch.id)


@pytest.mark.parametrize("joins_first", [True, False])
def test_a_session_gets_the_work_that_its_project_depends_on(shop, done, joins_first):
    shop.plan("project", [{"id": "other"}])
    shop.working()
    steps = [("update", "a", {"project": "project"}), ("depend", "project", {"depends_on": [done]})]

    for verb, task, fields in steps if joins_first else reversed(steps):
        assert shop.launch().due is None
        shop.evict()
        shop.send(verb, task, **fields)

    assert shop.reserve(shop.launch())["commits"] == {done: COMMIT}


def test_a_dependency_that_is_met_again_during_a_turn_is_merged_again(shop, done):
    shop.send("depend", "a", depends_on=[done])
    shop.working()
    shop.send("reopen", done, keep_assignment=True)
    assert shop.launch().due is None

    complete(shop, done)

    assert (shop.launch().due, shop.launch().delivery.kind) == ("deliver", "merge")


def test_a_dependency_without_a_commit_interrupts_nobody(shop):
    shop.send("create", "by-hand")
    shop.finish("by-hand")
    shop.working()

    shop.send("depend", "a", depends_on=["by-hand"])

    assert shop.launch().due is None


def test_a_session_in_review_gets_new_work_only_with_a_rejection(shop, done):
    shop.submitted()
    shop.send("depend", "a", depends_on=[done])
    assert shop.launch().due is None

    shop.send("reject", "a")

    assert shop.launch().delivery.kind == "feedback"
    assert shop.reserve(shop.launch())["commits"] == {done: COMMIT}
