"""The session verbs, against a real dispatcher."""

import asyncio
import json
import re
from asyncio.subprocess import PIPE

import pytest

from taskloom_services.writer.decisions.sessions.follow import SETTLED_LAUNCHES_KEPT
from tests.dispatch.site import HANG
from tests.dispatch.test_conversing import loom
from tests.support.environment import TASKLOOM
from tests.support.shell import Shell

FETCH = {"kind": "fetch", "title": "Fetch the manual"}
SPEND = {"used": 10, "size": 100, "cost": {"amount": 0.25, "currency": "USD"}}


@pytest.fixture
def shell(team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(team.env)


async def test_a_paused_agent_says_why_and_is_launched_once_it_is_resumed(site, shell):
    site.agent()
    assert "No agent is registered" in (await shell.run("agents")).stderr
    await site.dispatch()

    assert "Paused fixer" in await shell.ok("pause --reason 'Out to \x1b[2Jlunch'")
    await site.assign("a")
    paused = await shell.ok("agents")
    await shell.ok("resume fixer")
    await site.handed_in("a")

    assert re.search(r"fixer +paused +0/1(?s:.*)Out to lunch\s+\$ taskloom resume fixer", paused)
    assert re.search(r"fixer +online +0/1 +1 ", await shell.ok("agents"))
    assert "taskloom agents" in await shell.refused("pause nobody")


@pytest.mark.parametrize(("verb", "answer"), [("allow", "allow_once"), ("deny", "reject_once")])
async def test_a_request_is_shown_and_its_answer_reaches_the_agent(site, shell, verb, answer):
    turn = [loom("claim", "a"), ["permit", FETCH], ["update", "usage_update", SPEND]]
    site.scripted_agent([*turn, loom("complete", "a")])
    await site.dispatch()
    await site.loom.create_project("A plan", [{"id": "a", "title": "Do it"}], task="plan")
    await site.loom.assign("plan", "fixer", review_required=False)
    await site.until("a", lambda task: task.dispatch.alert)

    assert re.search(r"Asks for permission\n.*Fetch the manual", await shell.ok("show a"))
    await shell.ok(f"{verb} a")
    await site.settled("a", "completed")

    assert re.search(rf"message +{answer}", await shell.ok("logs a"))
    assert "nothing to answer" in await shell.refused(f"{verb} a")
    for line in ("show a", "project plan", "agents"):
        assert "$0.25" in await shell.ok(line)


async def test_show_gives_the_launch_the_commit_and_the_output_of_the_check(site, shell):
    site.agent(check="echo 12 tests passed")
    await site.dispatch()
    await site.assign("a")
    task = await site.handed_in("a")

    shown = await shell.ok("show a")

    assert re.search(rf"Commit +{task.handover.commit}", shown)
    assert re.search(rf"{task.launches[0].id} +fixer +work +resting", shown)
    assert re.search(r"Check passed\n(?s:.*)12 tests passed", shown)


async def test_logs_follow_work_and_review_in_order_and_replay_the_same_afterwards(site, shell):
    site.agent(script='echo "work $RUN"')
    site.agent("critic", script='echo "review $RUN"; test $RUN = 2')
    await site.dispatch()
    await site.assign("a", reviewer="critic")

    live = [json.loads(line) for line in (await shell.ok("logs a --follow --json")).splitlines()]
    replayed = (await shell.json("logs a"))["entries"]

    said = [entry["text"].strip() for entry in replayed if entry["kind"] == "output"]
    assert said == ["work 1", "review 1", "work 2", "review 2"]
    assert sorted(live, key=str) == sorted(replayed, key=str)
    assert "Do a" in await shell.ok("logs a")
    assert "Do a" not in await shell.ok("logs a --no-prompts")


async def test_logs_show_a_running_session_and_end_with_its_task(site, team):
    site.agent(script=f"echo Thinking; {HANG}")
    await site.dispatch()
    await site.assign("a")
    logs = await asyncio.create_subprocess_exec(
        TASKLOOM, "logs", "a", "-f", env=team.env, stdout=PIPE
    )
    try:
        await logs.stdout.readuntil(b"Thinking")
    finally:
        await site.loom.cancel("a")
        rest, _ = await logs.communicate()

    assert (logs.returncode, b"Thinking" in rest) == (0, False)


async def test_logs_reach_sessions_that_the_task_no_longer_lists(site, shell):
    runs = SETTLED_LAUNCHES_KEPT + 1
    site.agent(script='echo "run $RUN"; exit 1')
    await site.loom.configure(failure_limit=runs + 1)
    await site.dispatch()
    await site.assign("a")
    for _ in range(runs - 1):
        await site.settled("a", "failed")
        await shell.ok("retry a --keep-assignment")
    await site.settled("a", "failed")

    shown = await shell.ok("logs a --no-prompts")

    assert re.findall(r"run (\d)", shown) == [str(run + 1) for run in range(runs)]
    assert "$ taskloom retry a --keep-assignment" in await shell.ok("why a")
    assert "$ taskloom assign a fixer" in await shell.ok("retry a")


async def test_logs_give_the_error_of_a_launch_that_never_had_a_session(site, shell):
    site.agent(setup="echo No network; exit 1")
    await site.dispatch()
    await site.assign("a")
    await site.until("a", lambda task: task.dispatch.alert)

    assert "No network" in (await shell.run("logs a")).stderr


async def test_abandon_frees_a_task_whose_dispatcher_is_gone(site, shell):
    site.agent(script=HANG)
    dispatcher = await site.dispatch()
    await site.assign("a")
    await site.hanging("a")
    await dispatcher.kill()

    assert (await shell.json("redeliver a --resend"))["task"]["status"] == "in_progress"
    assert (await shell.json("abandon a"))["task"]["status"] == "pending"

    assert re.search(r"fixer +work +abandoned", await shell.ok("show a"))
    assert "nothing to abandon" in await shell.refused("abandon a")
