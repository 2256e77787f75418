"""The `acp` runtime, against a scripted agent."""

import asyncio
import json
import os
import signal

import psutil
import pytest

from taskloom_services.dispatcher.host.facts import Ending, Evidence, Policy, State, Usage
from tests.host.hosting import SCRIPTED_AGENT, script, take_turn, transcript, turn_end, until

SHELL_CALL = {"kind": "execute", "title": "Tidy up", "rawInput": {"command": "rm -r build"}}


def agent_process(host):
    return psutil.Process(host.status().pid).children()[0]


async def test_a_delivery_reaches_the_agent_once_however_often_it_is_sent(hosts):
    host, text = await hosts.scripted(), script(["say", "Hel"], ["say", "lo"])
    assert host.evidence("d1") is Evidence.NONE

    receipts = await asyncio.gather(host.prompt("d1", text), host.prompt("d1", text))
    turn = await turn_end(host, "d1")
    receipts.append(await host.prompt("d1", text, resend=True))

    assert {each.evidence for each in receipts} == {Evidence.ACCEPTED}
    assert (turn.outcome, len(hosts.heard("session/prompt"))) == ("finished", 1)
    assert [each.text for each in host.transcript().entries] == [text, "Hello"]


async def test_a_repeat_of_a_delivery_on_its_way_waits_for_its_receipt(hosts):
    host = await hosts.scripted()
    until_told = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)"
    text = script(["python", until_told], ["say", "Hi"])
    assert (await host.prompt("d1", text, timeout=0.1)).evidence is Evidence.SENDING
    await until(host, lambda _: host.evidence("d1") is Evidence.SENDING)

    repeat = asyncio.create_task(host.prompt("d1", text))
    assert (await host.prompt("d2", "")).evidence is Evidence.REFUSED
    (hosts.worktree / "go").touch()

    assert (await repeat).evidence is Evidence.ACCEPTED


async def test_the_agent_gets_the_mcp_server_without_the_token_in_its_entry(hosts):
    host = await hosts.scripted()

    [opened] = hosts.heard("session/new")
    assert opened["cwd"] == str(hosts.worktree)
    assert [server["name"] for server in opened["mcpServers"]] == ["taskloom"]
    assert host.spec.token not in json.dumps(opened)


async def test_a_prompt_without_a_sign_of_receipt_is_sent_again_only_on_request(hosts):
    host = await hosts.scripted()
    silent = script(["python", "import time; time.sleep(600)"])
    assert (await host.prompt("d1", silent, timeout=0.1)).evidence is Evidence.SENDING
    await until(host, lambda _: host.evidence("d1") is Evidence.SENDING)
    assert (await host.prompt("d2", "")).evidence is Evidence.REFUSED

    await host.end_turn()

    assert (host.status().state, host.status().last_turn.outcome) == ("suspended", "interrupted")
    assert (await host.prompt("d1", "")).evidence is Evidence.SENDING
    assert (await host.inquire("d1")).evidence is Evidence.SENDING
    assert (await host.inquire("d3")).evidence is Evidence.REFUSED
    assert len(hosts.heard("session/prompt")) == 1
    assert (await host.prompt("d1", "", resend=True)).evidence is Evidence.ACCEPTED


async def test_an_error_refuses_a_prompt_only_before_any_sign_of_receipt(hosts):
    host = await hosts.scripted()
    error = ["answer", {"error": {"code": -32603, "message": "Overloaded"}}]

    receipt = await host.prompt("d1", script(error))
    assert receipt.evidence is host.evidence("d1") is Evidence.REFUSED
    assert "Overloaded" in receipt.reason

    assert (await host.prompt("d1", script(["say", "Hi"], error))).evidence is Evidence.ACCEPTED
    assert (await turn_end(host, "d1")).outcome == "failed"
    assert host.evidence("d1") is Evidence.ACCEPTED


async def test_ending_a_turn_keeps_an_agent_that_obeys(hosts):
    host = await hosts.scripted()
    await host.prompt("d1", script(["say", "Hi"], ["await cancel"]))
    assert host.status().state is State.IN_TURN

    await host.end_turn()

    assert (host.status().state, host.status().last_turn.outcome) == ("idle", "interrupted")


async def test_a_suspended_or_killed_agent_is_loaded_without_repeating_its_history(hosts):
    host = await hosts.scripted()
    await take_turn(host, "d1", script(["say", "One.\n"]))
    first = agent_process(host)
    assert await host.suspend()
    assert (host.status().state, first.is_running()) == (State.SUSPENDED, False)

    await take_turn(host, "d2", script(["say", "Two.\n"]))
    os.kill(agent_process(host).pid, signal.SIGKILL)
    await until(host, lambda now: now.state is State.SUSPENDED)
    await take_turn(host, "d3", script(["say", "Three.\n"]))

    assert transcript(host, "message") == "One.\nTwo.\nThree.\n"
    assert (len(hosts.heard("session/new")), len(hosts.heard("session/load"))) == (1, 2)


async def test_an_agent_that_cannot_be_loaded_is_kept_running_and_its_death_is_final(hosts):
    host = await hosts.scripted("--forgetful")
    assert not await host.suspend()

    agent_process(host).kill()

    assert (await until(host, lambda now: now.ending)).ending is Ending.DIED


async def test_a_death_in_a_turn_ends_the_session_with_the_last_words(hosts):
    host = await hosts.scripted()
    leaving_a_child = "import subprocess, sys; subprocess.Popen(['sleep', '600']); sys.exit('Oops')"

    receipt = await host.prompt("d1", script(["python", leaving_a_child]))

    assert receipt.evidence is Evidence.SENDING
    assert host.status().ending is Ending.DIED
    assert host.status().reason == "The command exited with status 1.\nOops"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ([*SCRIPTED_AGENT, "--logged-out"], "Authentication required"),
        (["sh", "-c", "echo Unknown flag >&2; exit 2"], "status 2.\nUnknown flag"),
    ],
)
async def test_an_agent_that_does_not_start_is_quoted(hosts, command, reason):
    status = await (await hosts.create(command)).started()

    assert status.ending is Ending.NOT_STARTED
    assert reason in status.reason


async def test_a_request_outside_the_policy_waits_for_an_answer(hosts):
    host = await hosts.scripted()
    edit = {"kind": "edit", "locations": [{"path": str(hosts.worktree / "a.py")}]}
    await host.prompt("d1", script(["permit", edit], *[["permit", SHELL_CALL]] * 3))

    for allow in (True, False):
        [request] = (await until(host, lambda now: now.permissions)).permissions
        assert request.text == "execute: rm -r build"
        assert await host.answer(request.id, allow=allow)
        assert not await host.answer(request.id, allow=True)
    await until(host, lambda now: now.permissions)
    await host.end_turn()

    answers = transcript(host, "message").split()
    assert answers == ["allow_once", "allow_once", "reject_once", "cancelled"]
    assert host.status().permissions == ()


async def test_a_request_is_judged_with_what_was_said_of_its_call_before(hosts):
    host = await hosts.scripted(policy=Policy([["make"]], ask=False))
    announced = {"toolCallId": "call", **SHELL_CALL, "rawInput": {"command": "make test"}}

    await take_turn(
        host,
        "d1",
        script(["update", "tool_call", announced], ["permit", {}], ["permit", SHELL_CALL]),
    )

    assert transcript(host, "message").split() == ["allow_once", "reject_once"]
    assert transcript(host, "permission") == "Denied: execute: rm -r build"


async def test_file_requests_stay_inside_the_worktree(hosts, tmp_path):
    host, outside = await hosts.scripted(), tmp_path / "outside"
    outside.write_text("Private")
    (hosts.worktree / "link").symlink_to(outside)

    def requests(name):
        path = {"path": f"{hosts.worktree}/{name}"}
        yield ["request", "fs/write_text_file", path | {"content": "a\nb\nc\n"}]
        yield ["request", "fs/read_text_file", path | {"line": 2, "limit": 1}]

    await take_turn(
        host, "d1", script(*requests("new/a"), *requests("link"), *requests("../outside"))
    )

    answers = [json.loads(line) for line in transcript(host, "message").splitlines()]
    assert answers == [{}, {"content": "b\n"}, *["refused"] * 4]
    assert outside.read_text() == "Private"


async def test_usage_adds_up_over_turns_and_loads_and_counts_tokens_once(hosts):
    host = await hosts.scripted()
    tokens = {"inputTokens": 90, "outputTokens": 10, "totalTokens": 100}

    def spending(cost):
        totals = {"used": 1, "size": 9, "cost": {"amount": cost, "currency": "USD"}}
        return script(
            ["update", "token_usage", {"usage": tokens}],
            ["update", "usage_update", totals],
            ["answer", {"result": {"stopReason": "end_turn", "usage": tokens}}],
        )

    await take_turn(host, "d1", spending(0.5))
    await take_turn(host, "d2", spending(0.75))
    await host.suspend()
    await take_turn(host, "d3", spending(0.25))

    assert host.status().usage == Usage(270, 30, 300, 1.0, "USD")
