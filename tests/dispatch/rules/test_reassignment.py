"""Taking a task from one session for another, and cleaning up after one."""

import pytest

CLEANUP = ["close", "revoke", "save", "remove"]


@pytest.mark.parametrize("actor", ["critic", "ada", None])
def test_a_new_assignment_commits_only_once_the_old_session_is_settled(shop, actor):
    shop.work_off()
    old = shop.launch()
    assert shop.refusal("assign", "a", actor=actor, expected_version=1).code == "VERSION_CONFLICT"

    shop.send("assign", "a", actor=actor)

    assert shop.refusal("claim", "a", by=old).code == "UNAUTHENTICATED"
    for _ in CLEANUP:
        assert shop["a"].assigned_to == "fixer"
        shop.step(shop.launch(index=0))
    assert (shop["a"].assigned_to, shop["a"].dispatch.replacement) == (actor, None)
    assert (shop.launch().due == "start") == (actor == "critic")


def test_a_launch_that_is_being_replaced_gets_no_new_startup_lease_and_no_prompt(shop):
    launch = shop.launch()
    fence = shop.reserve(launch)["fence"]
    shop.send("assign", "a", actor="ada")

    assert shop.reserve(launch, "start")["fence"] is None
    shop.record(launch, fence, session={"repository": "/repo", "worktree": "/tree"})
    assert (shop.launch().worktree, shop.work_off()) == ("/tree", CLEANUP)


def test_after_a_failed_cleanup_the_same_assignment_resumes_it_and_another_is_refused(shop):
    shop.work_off()
    shop.send("assign", "a", actor="ada")
    shop.step(shop.launch(), error="It will not die")

    assert (shop.work_off(), shop.launch().worktree) == ([], "/tree")
    for actor in ("critic", "fixer", None):
        assert shop.refusal("assign", "a", actor=actor).code == "REASSIGNMENT_PENDING"
    shop.send("assign", "a", actor="ada")
    assert (shop.work_off(), shop["a"].assigned_to) == (CLEANUP, "ada")


def test_a_claimed_task_cannot_be_reassigned(shop):
    shop.working()

    assert shop.refusal("assign", "a", actor="critic").code == "INVALID_TRANSITION"


def test_a_launch_that_was_never_leased_is_replaced_in_one_commit(shop):
    shop.send("assign", "a", actor="critic")

    assert [launch.agent for launch in shop["a"].launches] == [shop["a"].assigned_to] == ["critic"]


def test_assigning_the_current_actor_again_keeps_its_session(shop):
    shop.work_off()

    shop.send("assign", "a", actor="fixer")

    assert ([launch.state for launch in shop["a"].launches], shop.work_off()) == (["running"], [])


def test_closing_the_task_drops_the_reservation(shop):
    shop.work_off()
    shop.send("assign", "a", actor="critic")

    shop.send("cancel", "a")

    assert (shop.work_off(), shop["a"].assigned_to) == (CLEANUP, "fixer")


@pytest.mark.parametrize("verb", ["cancel", "fail", "release"])
def test_closing_or_releasing_revokes_the_key_in_the_same_commit(shop, verb):
    launch = shop.working()
    shop.evict()

    shop.send(verb, "a")

    assert ("key.revoked", launch.key) in shop.logged
    assert (shop.work_off(), shop.launch().state) == (CLEANUP, "settled")
    assert (shop["a"].dispatchers, shop["a"].wake_at) == ([], None)


def test_a_release_that_keeps_the_assignment_launches_again_after_the_cleanup(shop):
    shop.working()

    shop.send("release", "a", keep_assignment=True)

    assert shop.work_off() == [*CLEANUP, "start", "deliver"]


def test_a_cleanup_that_keeps_failing_is_shown_and_cancelling_again_resumes_it(shop):
    shop.working()
    shop.send("cancel", "a")
    shop.step(shop.launch())
    for _ in range(3):
        shop.tick("a", after=60)
        shop.step(shop.launch(), error="GitHub is down")
    assert (shop.work_off(), shop.alert()) == ([], "launch_failing")

    shop.send("cancel", "a")

    assert (shop.work_off(), shop.alert()) == (CLEANUP[1:], None)
