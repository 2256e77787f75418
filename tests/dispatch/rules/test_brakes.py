"""What keeps sessions from costing more than they should."""

from taskloom import limits
from taskloom.launch import Usage


def starts(shop, task):
    return shop.reserve(shop.launch(task))["fence"] is not None


def test_a_sessions_own_notes_do_not_wake_it(shop):
    shop.send("note", "a", by=shop.submitted())

    assert (shop.logged, shop.work_off()) == ([("task.noted", "a")], [])


def test_launches_and_feedback_both_wait_for_a_slot(shop):
    shop.register("fixer", max_sessions=1)
    shop.add("b")
    shop.add("c")
    shop.submitted()
    other = shop.working("b")
    shop.send("reject", "a")

    assert shop.work_off("a", "c") == []
    shop.send("fail", "b", by=other)
    assert shop.work_off("a", "c") == ["deliver"]


def test_the_operator_pauses_and_resumes_launching(shop):
    assert shop.send("agent.pause", reason="Demo")["agents"] == ["critic", "fixer"]
    assert (starts(shop, "a"), "Demo" in shop.agent().paused.message) == (False, True)

    shop.send("agent.resume", agent="fixer")

    assert shop.logged == [("agent.changed", "fixer")]
    assert starts(shop, "a")
    assert shop.refusal("agent.pause", agent="ada").code == "ACTOR_NOT_FOUND"


def test_a_start_that_was_cut_off_is_not_made_again_while_its_agent_is_held(shop):
    assert starts(shop, "a")
    shop.send("agent.pause", reason="The server was restored from a backup.")

    assert not starts(shop, "a")
    shop.send("agent.resume")
    assert shop.work_off() == ["start", "deliver"]


def test_too_many_tasks_in_review_pause_work_but_not_their_reviews(shop):
    shop.send("workspace.configure", by="root", review_limit=1)
    shop.send("update", "a", reviewer="critic")
    shop.add("b")
    shop.submitted()

    assert (shop.agent().paused.brake, starts(shop, "b"), starts(shop, "a")) == (
        "reviews",
        False,
        True,
    )
    shop.send("approve", "a")
    assert starts(shop, "b")


def test_usage_adds_up_once_and_a_spent_budget_pauses_every_agent(shop):
    shop.send("workspace.configure", by="root", budget=1)
    shop.add("b", "critic")
    launch = shop.working()

    for cost in (0.4, 1.25, 1.25):
        shop.report(launch, usage={"input_tokens": 70, "cost": cost})

    assert (
        shop.launch().usage == shop["a"].dispatch.usage == shop.agent().usage == Usage(70, 0, 1.25)
    )
    assert (shop.agent("critic").paused.brake, starts(shop, "b")) == ("budget", False)
    shop.send("workspace.configure", by="root", budget=2)
    assert starts(shop, "b")


def test_an_agent_whose_last_sessions_all_failed_is_paused(shop):
    for task in "bcd":
        shop.add(task)
        shop.send("fail", task, by=shop.working(task))

    assert (shop.agent().paused.brake, starts(shop, "a")) == ("failures", False)
    shop.send("agent.resume")
    assert starts(shop, "a")


def test_a_launch_delivered_again_for_a_closed_task_starts_nothing(shop):
    queued = shop.launch()
    shop.submitted()
    shop.send("approve", "a")
    shop.work_off()

    assert shop.reserve(queued)["fence"] is None
    assert shop.agent().sessions == 1


def test_max_minutes_count_only_time_at_work_and_then_block_the_task_for_a_manager(shop):
    shop.register("fixer", max_minutes=10)
    launch = shop.working()
    shop.wait(6 * 60)
    shop.send("submit", "a", by=launch)
    shop.tick("a", after=3600)
    shop.send("reject", "a")
    shop.work_off()
    assert (shop["a"].wake_at - shop.now).total_seconds() == 4 * 60

    shop.tick("a", after=4 * 60)

    assert (shop["a"].status, shop["a"].hold_by) == ("blocked", "system")
    assert (shop["a"].assigned_to, shop.launch().state) == ("fixer", "running")


def test_a_reviewer_that_overruns_hands_the_review_to_a_person(shop):
    shop.send("update", "a", reviewer="critic")
    shop.submitted()
    shop.work_off()

    shop.tick("a", after=120 * 60)

    assert "start" not in shop.work_off()
    assert (shop["a"].status, shop.alert()) == ("in_review", "launch_failing")


def test_a_transcript_skips_repeats_and_stops_at_its_bound(shop):
    launch = shop.working()
    entry = {"time": "2030-01-01", "kind": "output", "text": "x" * (limits.TEXT_BYTES - 200)}
    shop.commit()

    for after in (0, 0, 20):
        shop.send("transcript.append", **shop.about(launch), after=after, entries=[entry] * 20)

    stored = [getattr(each, "entries", ()) for each in shop.ledger.changes.administration]
    fitting = limits.TRANSCRIPT_BYTES // limits.TEXT_BYTES
    assert [number for entries in stored for number in entries] == list(range(1, fitting + 1))
    assert shop.launch().transcript_entries == 40
