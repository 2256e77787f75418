"""From an assignment to a session that holds its task."""

import pytest

from tests.dispatch.rules.shop import COMMIT, Shop


def test_an_assignment_commits_with_its_launch_and_does_not_move_the_task(shop):
    assert [name for name, _ in shop.logged] == ["task.created", "task.assigned", "launch.changed"]
    assert (shop["a"].status, shop.launch().state, shop.launch().due) == (
        "pending",
        "queued",
        "start",
    )
    assert shop.work_off() == ["start", "deliver"]
    assert (shop["a"].status, shop.launch().state) == ("pending", "running")


def test_an_actor_that_is_not_launchable_is_simply_assigned(shop):
    shop.add("b", "ada")

    assert shop["b"].dispatch is None
    assert shop.send("claim", "b", by="ada")["task"]["status"] == "in_progress"


def test_registering_adds_launches_for_stored_and_uncommitted_assignments_but_not_claims():
    shop = Shop()
    for task in ("stored", "claimed"):
        shop.add(task, "ada")
    shop.send("claim", "claimed", by="ada")
    shop.evict()
    shop.add("fresh", "ada")

    shop.register("ada")
    shop.register("ada")

    assert [len(shop[task].launches) for task in ("stored", "fresh", "claimed")] == [1, 1, 0]


def test_only_a_dispatcher_registers_and_never_a_human(shop):
    terms = {"dispatcher": "here", "runtime": "acp", "max_sessions": 1}

    assert shop.refusal("agent.register", by="root", agent="new", **terms).code == "FORBIDDEN"
    assert (
        shop.refusal("agent.register", by="runner", agent="pat", **terms).code == "INVALID_COMMAND"
    )


def test_assigning_a_project_queues_a_launch_for_each_of_its_tasks(shop):
    shop.plan("plan", [{"id": "x"}, {"id": "y", "depends_on": ["x"]}])

    shop.send("assign", "plan", actor="fixer")

    assert [shop.launch(task).due for task in "xy"] == ["start", None]
    assert shop["plan"].dispatch is None


def test_a_scheduled_task_is_launched_when_its_time_comes(shop):
    shop.add("b", scheduled_at="2030-01-01T01:00:00Z")
    assert shop.reserve(shop.launch("b"), "start")["fence"] is None

    shop.tick("b", after=3600)

    assert shop.launch("b").due == "start"


def test_the_first_lease_pins_the_launch_to_its_dispatcher(shop):
    shop.register("fixer", at="there")
    launch = shop.launch()
    shop.reserve(launch)
    shop.tick("a", after=3600)

    refusal = shop.refusal("launch.reserve", **shop.about(launch, "there"), step="start")

    assert refusal.code == "STALE_LEASE"
    assert shop["a"].dispatch.alert.command == "taskloom abandon a"


def test_a_restarted_dispatcher_fences_off_its_former_self_and_keeps_one_key_and_slot(shop):
    launch = shop.launch()
    old, new = shop.reserve(launch), shop.reserve(launch)

    refusal = shop.refusal("launch.record", **shop.about(launch), fence=old["fence"], error="Late")

    assert (refusal.code, old["resumed"], new["resumed"]) == ("STALE_LEASE", False, True)
    assert old["launch"]["key"] == new["launch"]["key"]
    assert (shop.agent().stations["here"].running, shop.agent().sessions) == (1, 1)


def test_only_the_recorded_session_claims_and_the_key_gives_its_binding(shop):
    shop.register("ada")
    shop.add("b", "ada")
    shop.reserve(shop.launch("b"))

    assert shop.refusal("claim", "b", by=shop.launch("b")).code == "WRONG_SESSION"
    shop.work_off("b")
    assert shop.refusal("claim", "b", by="ada-1").code == "WRONG_SESSION"
    assert shop.claim_next(by="ada") == []
    task = shop.send("claim", "b", by=shop.launch("b"))["task"]
    assert (task["runtime"], task["session_id"]) == ("acp", shop.launch("b").id)


def test_a_session_cannot_claim_once_its_task_is_scheduled_for_later(shop):
    shop.work_off()
    shop.send("update", "a", scheduled_at="2030-01-01T01:00:00Z")

    assert shop.refusal("claim", "a", by=shop.launch()).code == "TASK_SCHEDULED"


def test_a_session_cannot_claim_once_a_dependency_is_unmet(shop):
    shop.work_off()
    shop.send("create", "first")
    shop.send("depend", "a", depends_on=["first"])

    assert shop.refusal("claim", "a", by=shop.launch()).code == "TASK_BLOCKED"


@pytest.mark.parametrize(
    ("verb", "task"),
    [("note", "b"), ("claim", "b"), ("claim_next", None), ("retry", "a"), ("unblock", "a")],
)
def test_a_sessions_key_acts_only_on_its_own_task(shop, verb, task):
    shop.send("create", "b")

    assert shop.refusal(verb, task, by=shop.working()).code == "FORBIDDEN"


def test_a_session_files_follow_ups_but_does_not_assign_them(shop):
    launch = shop.working()

    assert shop.send("create", "b", by=launch, depends_on=["a"])["task"]["created_by"] == "fixer"
    assert shop.refusal("create", "c", by=launch, assign_to="fixer").code == "FORBIDDEN"


def test_a_dependent_waits_for_the_commit_of_a_dependency_and_one_without_a_session_gives_none(
    shop,
):
    shop.send("create", "by-hand")
    shop.finish("by-hand")
    shop.add("b", depends_on=["a", "by-hand"])
    shop.send("submit", "a", by=shop.working())
    shop.send("approve", "a")

    assert shop.reserve(shop.launch("b"))["fence"] is None
    assert (shop.launch("b").due, shop.launch("b").awaits_commit_of) == (None, "a")
    shop.evict()
    shop.step(shop.launch())
    assert shop.reserve(shop.launch("b"))["commits"] == {"a": COMMIT}


def test_a_task_starts_from_the_work_in_a_project_that_its_own_project_depends_on(shop):
    shop.plan("early", [{"id": "x", "assign_to": "fixer"}])
    shop.plan("late", [{"id": "y", "assign_to": "fixer"}], depends_on=["early"])
    shop.submitted("x")
    shop.send("approve", "x")
    shop.reconcile("early")

    assert shop.reserve(shop.launch("y"))["commits"] == {"x": COMMIT}


def test_a_launch_that_cannot_start_backs_off_gives_up_and_is_reset_by_assigning_again(shop):
    for wait in (5, 10):
        shop.step(shop.launch(), error="No such model")
        assert shop.work_off() == ["close", "revoke", "save", "remove"]
        assert (shop["a"].wake_at - shop.now).total_seconds() == wait
        shop.tick("a", after=wait)
    shop.step(shop.launch(), error="No such model")
    shop.work_off()

    assert (shop.launch().due, shop["a"].wake_at, shop.alert()) == (None, None, "launch_failing")
    assert "No such model" in shop["a"].dispatch.alert.message
    shop.send("assign", "a", actor="fixer")
    assert (shop.launch().due, shop.alert()) == ("start", None)


def test_a_death_before_the_claim_counts_as_a_try_and_the_next_waits_for_its_cleanup(shop):
    shop.work_off()

    shop.report(shop.launch(), ended="Out of memory")
    shop.tick("a", after=5)

    assert (shop["a"].status, shop.launch().tries, shop.launch().due) == ("pending", 1, None)
    assert shop.work_off()[-3:] == ["remove", "start", "deliver"]


def test_a_session_that_dies_holding_its_task_fails_it_with_the_reason(shop):
    shop.report(shop.working(), ended="Out of memory")

    assert (shop["a"].status, shop.notes[-1].text) == ("failed", "Out of memory")


def test_a_turn_that_ends_without_a_report_gets_one_reminder_and_then_fails_the_task(shop):
    launch = shop.working()
    shop.end_turn(launch)
    shop.end_turn(launch)
    assert shop.work_off() == ["deliver"]
    assert (shop["a"].status, shop.launch().delivery.kind) == ("in_progress", "reminder")

    shop.end_turn(shop.launch())

    assert shop["a"].status == "failed"


@pytest.mark.parametrize(("verb", "status"), [("block", "blocked"), ("submit", "in_review")])
def test_a_death_while_blocked_or_in_review_changes_no_status(shop, verb, status):
    launch = shop.working()
    shop.send(verb, "a", by=launch)

    shop.report(launch, ended="Killed")

    assert (shop["a"].status, shop.launch(index=0).state) == (status, "closing")
    assert ("commit" in shop.work_off()) == (verb == "submit")


def test_abandoning_revokes_the_key_and_frees_the_task_for_another_dispatcher(shop):
    shop.register("fixer", at="there")
    old = shop.working()

    shop.send("launch.abandon", "a")

    assert shop.key_of(old).revoked_at == shop.now
    assert (shop["a"].status, shop.launch(index=0).due) == ("pending", "close")
    assert shop.reserve(shop.launch(), at="there")["fence"] == 1


def test_abandoning_needs_a_manager_and_a_leased_launch(shop):
    assert shop.refusal("launch.abandon", "a", by="ada").code == "FORBIDDEN"
    assert shop.refusal("launch.abandon", "a").code == "INVALID_TRANSITION"
