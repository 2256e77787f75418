"""The `process` runtime, against a real server."""

import json
import sys

import pytest

from taskloom import Status
from taskloom_services.dispatcher.host.facts import Ending, Evidence, State
from tests.host.hosting import SCATTER, take_turn, transcript, turn_end, until
from tests.support import eventually

AWAIT_GO = "until [ -e go ]; do sleep 0.02; done"


@pytest.fixture
def session(hosts, team):
    async def start(line, *, team=team, role="worker", agent="fixer", environment=None, **spec):
        command = ["sh", "-c", line] if isinstance(line, str) else line
        return await hosts.create(
            command,
            launch=agent,
            environment={"PATH": team.env["PATH"]} | (environment or {}),
            runtime="process",
            agent=agent,
            url=team.env["TASKLOOM_URL"],
            token=await team.token_for(agent, role),
            **spec,
        )

    return start


async def last_note(loom):
    return (await loom.query("note.list", task="T-1"))["notes"][-1]["text"]


async def test_a_program_gets_its_prompt_and_variables_and_exit_0_completes(session, hosts, loom):
    await loom.create("Fix it")
    dump = (
        "import json, os; json.dump([input(), dict(os.environ)], open('got', 'w')); print('Fixed')"
    )
    host = await session([sys.executable, "-c", dump], environment={"CHOSEN": "1"})

    turn = await take_turn(host, "d1", "$(touch pwned); `id`")

    prompt, environment = json.loads((hosts.worktree / "got").read_text())
    assert prompt == "$(touch pwned); `id`"
    assert {name for name in environment if not name.startswith("LC_")} == {
        *("PATH", "CHOSEN", "TASKLOOM_RUN"),
        *("TASKLOOM_TASK", "TASKLOOM_ATTEMPT", "TASKLOOM_URL", "TASKLOOM_TOKEN"),
    }
    assert (environment["TASKLOOM_TASK"], environment["TASKLOOM_ATTEMPT"]) == ("T-1", "1")
    assert (turn.outcome, (await loom.get("T-1")).status) == ("finished", Status.COMPLETED)
    assert await last_note(loom) == "Fixed"


async def test_another_exit_fails_the_task_with_the_end_of_the_output_less_secrets(session, loom):
    await loom.create("Fix it")
    line = "seq 5000; echo $TASKLOOM_TOKEN $API_KEY >&2; exit 3"
    host = await session(line, environment={"API_KEY": "sk-0123456789"})

    assert (await take_turn(host, "d1")).outcome == "failed"

    reason = await last_note(loom)
    assert (await loom.get("T-1")).status is Status.FAILED
    assert reason.startswith("The command exited with status 3.\n…")
    assert reason.endswith("5000\n[secret] [secret]")
    assert transcript(host, "output").endswith("5000\n[secret] [secret]\n")


async def test_a_rejection_runs_the_program_again_in_the_same_attempt(session, hosts, loom):
    await loom.create("Fix it", review_required=True)
    host = await session('echo "$TASKLOOM_ATTEMPT $(cat)" >> runs')
    await take_turn(host, "d1", "first")
    await loom.reject("T-1", "Again")

    await take_turn(host, "d2", "second")

    assert (hosts.worktree / "runs").read_text() == "1 first\n1 second\n"
    assert (await loom.get("T-1")).status is Status.IN_REVIEW


async def test_a_program_that_submitted_is_not_submitted_again_after_a_quick_rejection(
    session, hosts, loom
):
    await loom.create("Fix it")
    host = await session(f"taskloom submit $TASKLOOM_TASK && {AWAIT_GO}")
    await host.prompt("d1", "")
    await loom.wait("T-1", Status.IN_REVIEW)
    await loom.reject("T-1", "Again")
    (hosts.worktree / "go").touch()

    assert (await turn_end(host, "d1")).outcome == "finished"
    assert (await loom.get("T-1")).status is Status.IN_PROGRESS


@pytest.mark.parametrize(
    ("line", "status", "note"),
    [
        ("echo Good", Status.COMPLETED, "Good"),
        ("echo No tests; exit 1", Status.IN_PROGRESS, "No tests"),
        ("taskloom reject $TASKLOOM_TASK Mine", Status.IN_PROGRESS, "Mine"),
    ],
)
async def test_a_reviewers_exit_is_its_verdict_unless_it_gave_one(
    session, loom, line, status, note
):
    await loom.create("Fix it", review_required=True)
    await take_turn(await session("true"), "d1")

    await take_turn(await session(line, agent="critic", role="manager", review=True), "d1")

    assert ((await loom.get("T-1")).status, await last_note(loom)) == (status, note)


async def test_a_task_that_cannot_be_claimed_refuses_the_prompt(session, hosts, loom):
    await loom.create("Fix it")
    await loom.claim("T-1", start=True)
    host = await session("touch ran")

    receipt = await host.prompt("d1", "")

    assert receipt.evidence is Evidence.REFUSED
    assert "admin" in receipt.reason
    assert not (hosts.worktree / "ran").exists()


async def test_a_script_that_cannot_run_ends_the_session_and_says_why(session, hosts, loom):
    await loom.create("Fix it")
    program = hosts.worktree / "fix"
    program.write_text("#!/no/such/interpreter\n")
    program.chmod(0o755)
    host = await session([str(program)])

    assert (await host.prompt("d1", "")).evidence is Evidence.REFUSED
    assert host.status().ending is Ending.DIED
    assert "#! line" in host.status().reason


async def test_ending_the_turn_ends_the_whole_tree_and_reports_nothing(session, hosts, loom):
    await loom.create("Fix it")
    host = await session([sys.executable, "-c", f"{SCATTER}\ntime.sleep(600)"])
    await host.prompt("d1", "")
    processes = await hosts.scattered()

    await host.end_turn()

    assert [each for each in processes if each.alive] == []
    assert (host.status().state, host.status().last_turn.outcome) == (State.IDLE, "interrupted")
    assert (await loom.get("T-1")).status is Status.IN_PROGRESS


async def test_a_report_outlasts_an_outage_of_the_server(session, hosts, own_stack):
    stack = await own_stack("writer", "reader", "auth", "gateway")
    async with stack.team() as team:
        await team.admin.create("Fix it")
        host = await session(AWAIT_GO, team=team)
        await host.prompt("d1", "")
        await stack.kill("gateway")
        (hosts.worktree / "go").touch()
        await until(host, lambda _: "exited" in transcript(host, "notice"))
        assert host.status().state is State.IN_TURN

        await stack.start("gateway")

        await eventually(lambda: host.status().last_turn)
        assert (await team.admin.get("T-1")).status is Status.COMPLETED
