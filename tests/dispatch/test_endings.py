"""However a session ends, its task moves on, its edits are kept, and nothing is left running."""

import os
import signal

import pytest

from taskloom_services.dispatcher.host.handle import Host
from tests.dispatch.site import HANG, WRITE
from tests.support import eventually


async def causes(site, task):
    return [cause.kind for cause in (await site.loom.why(task)).causes]


async def test_cancelling_ends_every_process_and_keeps_the_edits(site):
    site.agent(script=HANG)
    await site.dispatch()
    await site.assign("a")
    await site.assign("b")
    await site.hanging("a")
    assert await causes(site, "b") == ["no_slot"]
    await site.loom.pause("fixer", "Lunch")

    await site.loom.cancel("a")
    await site.settled("a", "cancelled")

    assert site.leftovers() == []
    assert site.on_branch("a", "draft.txt") == "draft"
    assert await causes(site, "b") == ["paused"]
    [pause] = (await site.loom.board()).attention
    assert (pause.command, "Lunch" in pause.message) == ("taskloom resume fixer", True)


async def test_a_reassigned_task_goes_on_from_the_old_sessions_edits(site):
    site.agent("stuck", HANG)
    site.agent()
    await site.dispatch()
    await site.assign("a", "stuck")
    await site.hanging("a")
    await site.loom.block("a", "Wrong agent")

    reserved = await site.loom.assign("a", "fixer")
    await site.loom.unblock("a")
    task = await site.handed_in("a")

    assert (reserved.assigned_to, reserved.dispatch.replacement.actor) == ("stuck", "fixer")
    assert [(launch.agent, launch.state) for launch in task.launches] == [
        ("stuck", "settled"),
        ("fixer", "running"),
    ]
    assert site.on_branch("a", "draft.txt") == "draft"


async def test_a_launch_that_cannot_start_is_named_on_the_board_and_tried_again_on_request(site):
    site.agent(setup='test -f "$SEEN/fixed" || { echo No compiler; exit 1; }')
    await site.dispatch()
    await site.assign("a")

    task = await site.until("a", lambda task: task.dispatch.alert)
    [cause] = (await site.loom.board()).attention
    (site.seen / "fixed").touch()
    await site.loom.assign("a", "fixer")
    await site.handed_in("a")

    assert (task.status, len(task.launches)) == ("pending", 4)
    assert (cause.kind, cause.command) == ("launch_failing", "taskloom assign a fixer")
    assert "No compiler" in cause.message


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_a_host_that_is_killed_fails_its_task(site, how):
    site.agent(script=HANG)
    await site.dispatch()
    await site.assign("a")
    await site.hanging("a")

    [host] = Host.find_all(next(site.home.glob("dispatchers/*/hosts")))
    os.kill(host.status().pid, how)
    await site.settled("a", "failed")

    assert site.leftovers() == []
    assert site.on_branch("a", "draft.txt") == "draft"


async def test_the_sessions_of_a_killed_dispatcher_carry_on_and_are_adopted(site):
    waits = 'touch "$SEEN/hanging-a"; until [ -f "$SEEN/go" ]; do sleep 0.05; done'
    site.agent(script=f"{waits}; {WRITE}")
    dispatcher = await site.dispatch()
    await site.assign("a")
    await site.hanging("a")

    await dispatcher.kill()
    (site.seen / "go").touch()
    await site.loom.wait("a", "in_review")
    assert await causes(site, "a") == ["committing"]
    await site.dispatch()
    task = await site.handed_in("a")

    assert (len(task.launches), len(site.prompts("a"))) == (1, 1)
    assert site.on_branch("a", "a.txt") == "run 1"


async def test_a_stopped_dispatcher_leaves_nothing_and_its_next_start_takes_the_work_up(site):
    site.agent(script=f'[ "$TASKLOOM_TASK$RUN" != b1 ] || {{ {HANG}; }}; {WRITE}')
    dispatcher = await site.dispatch()
    await site.assign("a")
    submitted = await site.handed_in("a")
    await site.assign("b")
    await site.hanging("b")

    await dispatcher.stop()
    assert site.leftovers() == []
    assert site.on_branch("b", "draft.txt") == "draft"
    assert await causes(site, "b") == ["no_dispatcher"]
    await site.loom.reject("a", "Try harder")
    await site.dispatch()
    fixed = await site.handed_in("a", runs=2)
    await site.handed_in("b", runs=2)

    assert fixed.session_id != submitted.session_id
    assert "Try harder" in site.prompts("a")[1]
    assert site.on_branch("a", "a.txt") == "run 1\nrun 2"


async def test_a_session_that_overruns_is_put_on_hold_and_its_program_is_stopped(site):
    site.agent(script=HANG, max_minutes=0.02)
    await site.dispatch()
    await site.assign("a")

    task = await site.until("a", lambda task: task.hold)
    await eventually(lambda: "sleep" not in str(site.leftovers()))

    assert "has run for 0.02 minutes" in task.hold
    assert (task.assigned_to, task.launches[0].state) == ("fixer", "running")


async def test_a_check_that_outlived_its_dispatcher_does_not_run_on_beside_the_agent(site):
    site.agent(script=f'[ "$RUN" = 1 ] || {{ {HANG}; }}', check='touch "$SEEN/checking"; sleep 700')
    dispatcher = await site.dispatch()
    await site.assign("a")
    await eventually((site.seen / "checking").exists)
    os.kill(dispatcher.pid, signal.SIGKILL)
    await dispatcher.wait()
    assert "sleep 700" in str(site.leftovers())

    await site.loom.reject("a", "Try harder")
    await site.dispatch()
    await site.hanging("a")

    assert "sleep 700" not in str(site.leftovers())
