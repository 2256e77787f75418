"""Commits, checks, reviewers, and the delivery of what comes of them."""

import pytest

from tests.dispatch.rules.shop import COMMIT


@pytest.fixture
def checked(shop):
    shop.register("fixer", has_check=True)
    return shop


def test_a_submission_frees_the_slot_and_has_its_commit_recorded(shop):
    shop.send("submit", "a", by=shop.working())

    assert (shop["a"].handover.commit, shop.agent().stations["here"].running) == (None, 0)
    assert shop.work_off() == ["commit"]
    assert shop["a"].handover.commit == COMMIT


def test_work_that_needs_no_review_is_committed_before_its_cleanup(shop):
    shop.send("update", "a", review_required=False)

    shop.send("complete", "a", by=shop.working())

    assert shop["a"].status == "completed"
    assert shop.work_off() == ["commit", "close", "revoke", "save", "remove"]


def test_approval_is_refused_until_the_check_has_run(checked):
    checked.submitted()

    assert checked.refusal("approve", "a").code == "CHECK_PENDING"
    checked.work_off()
    assert checked.send("approve", "a")["task"]["status"] == "completed"


def test_a_failed_check_is_a_rejection_and_at_the_third_a_person_decides(checked):
    checked.send("update", "a", reviewer="critic")
    launch, statuses = checked.working(), []
    for _ in range(3):
        checked.send("submit", "a", by=launch)
        checked.step(checked.launch())
        checked.step(checked.launch(), passed=False, output="2 tests failed")
        statuses.append(checked["a"].status)
        checked.work_off()

    assert statuses == ["in_progress", "in_progress", "in_review"]
    assert (checked.notes[-1].actor, checked.notes[-1].kind) == ("runner", "feedback")
    assert "2 tests failed" in checked.notes[-1].text
    assert (len(checked["a"].launches), checked["a"].dispatch.alert.kind) == (1, "review")
    assert checked.send("approve", "a")["task"]["status"] == "completed"


def test_the_check_of_an_earlier_submission_cannot_pass_a_later_one(checked):
    launch = checked.submitted()
    fence = checked.reserve(launch)["fence"]
    checked.send("reject", "a")
    checked.send("submit", "a", by=launch)

    late = checked.refusal("launch.record", **checked.about(launch), fence=fence, passed=True)

    assert (late.code, checked.launch().due) == ("STALE_LEASE", "commit")


def test_a_reviewer_is_launched_on_the_checked_commit_with_a_key_that_only_judges(checked):
    checked.send("update", "a", reviewer="critic")
    checked.submitted()
    assert len(checked["a"].launches) == 1
    checked.step(checked.launch())
    assert checked.reserve(checked.launch())["commits"] == {"a": COMMIT}
    checked.work_off()
    reviewer = checked.launch()

    for verb, task in [("create", "b"), ("update", "a"), ("fail", "a"), ("claim", "a")]:
        assert checked.refusal(verb, task, by=reviewer).code == "FORBIDDEN"
    checked.send("note", "a", by=reviewer)
    checked.send("approve", "a", by=reviewer)
    assert [checked.key_of(one).revoked_at for one in checked["a"].launches] == [checked.now] * 2


def test_work_done_without_a_session_is_reviewed_by_one_too(shop):
    shop.add("b", "ada", reviewer="critic")

    shop.finish("b")

    assert (shop.launch("b").purpose, shop.work_off("b")) == ("review", ["start", "deliver"])


def test_an_agent_is_not_launched_to_review_its_own_work(shop):
    shop.send("update", "a", reviewer="fixer")

    shop.submitted()

    assert [launch.purpose for launch in shop["a"].launches] == ["work"]


def test_a_person_is_asked_once_the_reviewer_has_used_up_its_rounds(shop):
    shop.send("workspace.configure", by="root", review_rounds=2)
    shop.send("update", "a", reviewer="critic")
    worker = shop.submitted()
    for _ in range(2):
        shop.work_off()
        shop.send("reject", "a", by=shop.launch())
        shop.work_off()
        shop.send("submit", "a", by=worker)

    assert shop.work_off() == ["commit"]
    assert "rounds" in shop["a"].dispatch.alert.message


def test_a_rejection_opens_one_delivery_that_is_never_sent_again_once_acknowledged(shop):
    launch = shop.rejected()
    assert (launch.delivery.kind, launch.delivery.state) == ("feedback", "open")

    assert shop.work_off() == ["deliver"]
    shop.send("delivery.retry", "a", resend=True)

    assert [each.state for each in shop.launch().deliveries] == ["acknowledged"] * 2
    assert shop.reserve(launch)["fence"] is None


def test_a_refused_delivery_is_released_and_retried(shop):
    shop.step(shop.rejected(), error="Busy")
    assert (shop.launch().delivery.state, shop.launch().due) == ("open", None)

    shop.tick("a", after=5)

    assert shop.reserve(shop.launch())["resumed"] is False


def test_a_session_that_keeps_refusing_its_feedback_is_replaced(shop):
    old = shop.rejected()

    for _ in range(3):
        shop.step(shop.launch(), error="Busy")
        shop.tick("a", after=60)
    shop.work_off()

    assert shop["a"].status == "in_progress"
    assert shop["a"].session_id == shop.launch().id != old.id


def test_a_delivery_that_is_reserved_again_is_only_to_be_reconciled(shop):
    launch = shop.rejected()

    assert [shop.reserve(launch)["resumed"] for _ in range(2)] == [False, True]


@pytest.mark.parametrize("cause", ["no evidence", "time-out"])
def test_an_uncertain_delivery_is_shown_and_sent_again_only_on_request(shop, cause):
    launch = shop.rejected()
    fence = shop.reserve(launch)["fence"]
    if cause == "time-out":
        shop.tick("a", after=60)
    else:
        shop.record(launch, fence)

    assert (shop.work_off(), shop.alert()) == ([], "delivery_uncertain")
    assert shop.refusal("delivery.retry", "a").code == "DELIVERY_UNCERTAIN"
    shop.send("delivery.retry", "a", resend=True)
    assert (shop.work_off(), shop.alert()) == (["deliver"], None)


def test_evidence_that_turns_up_later_acknowledges_an_uncertain_delivery(shop):
    launch = shop.rejected()
    shop.record(launch, shop.reserve(launch)["fence"])

    shop.report(launch, received=launch.delivery.id)

    assert (shop.launch().delivery.state, shop.alert()) == ("acknowledged", None)


@pytest.mark.parametrize("verb", ["submit", "fail"])
def test_a_delivery_that_is_overtaken_is_void(shop, verb):
    shop.send(verb, "a", by=shop.rejected())

    assert shop.launch().delivery.state == "void"
    assert "deliver" not in shop.work_off()


@pytest.mark.parametrize("noticed", ["before", "after"])
def test_a_rejection_whose_session_is_gone_goes_to_a_new_one_that_takes_the_claim_over(
    shop, noticed
):
    old = shop.submitted()
    if noticed == "before":
        shop.report(old, ended="Killed")
    shop.send("reject", "a")
    shop.report(old, ended="Killed")

    assert shop.work_off()[-2:] == ["start", "deliver"]
    assert shop.launch().delivery.kind == "first"
    assert shop.send("submit", "a", by=shop.launch())["task"]["attempt"] == 1


def test_a_block_keeps_the_session_which_gets_one_prompt_and_claims_again(shop):
    launch = shop.working()
    shop.send("block", "a", by=launch)
    assert (shop.launch().rests, shop.agent().stations["here"].running) == ("block", 0)
    shop.end_turn(launch)

    shop.send("unblock", "a")

    assert (shop.work_off(), shop.launch().delivery.kind) == (["deliver"], "resume")
    assert shop.send("claim", "a", by=launch)["task"]["session_id"] == launch.id


def test_a_resumed_session_gets_the_work_of_its_new_dependencies(shop):
    shop.add("b")
    shop.send("depend", "a", by=shop.working(), depends_on=["b"])
    shop.submitted("b")

    shop.send("approve", "b")

    assert shop.reserve(shop.launch())["commits"] == {"b": COMMIT}


def test_a_request_for_permission_waits_for_a_managers_answer(shop):
    launch = shop.working()
    shop.report(launch, permissions=[{"id": "p1", "text": "curl example.com"}])
    assert shop.alert() == "permission"
    assert shop.refusal("permission.answer", "a", by=launch, allow=True).code == "FORBIDDEN"

    shop.send("permission.answer", "a", allow=True)

    assert ("launch.changed", "a") in shop.logged
    assert (shop.launch().permissions[0].allowed, shop.alert()) == (True, None)
    assert shop.refusal("permission.answer", "a", allow=False).code == "INVALID_TRANSITION"


def test_a_request_that_waits_ten_minutes_blocks_the_task_and_frees_the_slot(shop):
    shop.report(shop.working(), permissions=[{"id": "p1", "text": "curl example.com"}])

    shop.tick("a", after=600)

    assert "curl example.com" in shop["a"].hold
    assert (shop.launch().permissions, shop.agent().stations["here"].running) == ([], 0)
