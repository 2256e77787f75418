"""`taskloom work`, as a real process that runs real commands."""

import asyncio
import json
import shlex
import signal
from pathlib import Path
from typing import Any

import psutil
import pytest

from taskloom import Client
from taskloom.tokens import Token
from tests.support import Stack, Team, eventually
from tests.support.shell import EXAMPLE_PLAN, Shell, Spawn
from tests.support.steps import add, plan, reaches

#: Starts a child, and one that leaves the session. Each writes its pid, and then waits for ever.
FAMILY = (
    "echo $$ >> pids; tail -f /dev/null & echo $! >> pids; "
    "python -c 'import os, signal; os.setsid(); print(os.getpid(), flush=True); signal.pause()' "
    ">> pids & "
)


def running(script: str, options: str = "--until-done") -> str:
    return f"work --json {options} -- sh -c {shlex.quote(script)}"


async def finish(spawn: Spawn, line: str, **variables: str) -> tuple[int | None, Any]:
    process = await spawn(line, **variables)
    summary, log = await process.communicate()
    assert summary, log.decode()
    return process.returncode, json.loads(summary)


async def family_started() -> list[int]:
    def pids() -> list[int] | None:
        lines = Path("pids").read_text().split() if Path("pids").exists() else []
        return [int(line) for line in lines] if len(lines) == 3 else None

    return await eventually(pids)


def all_gone(pids: list[int]) -> bool:
    alive = (each for each in psutil.process_iter(["status"]) if each.pid in pids)
    return all(each.info["status"] == psutil.STATUS_ZOMBIE for each in alive)


async def test_a_plan_gets_stuck_on_a_failure_and_finishes_after_a_retry(
    shell: Shell, spawn: Spawn, loom: Client, stack: Stack
) -> None:
    await shell.ok(f"plan {shlex.quote(str(EXAMPLE_PLAN))}")
    script = 'if [ "$TASKLOOM_TASK" = form ]; then echo No CSS; exit 7; fi'

    first = await spawn(f"work --jobs 8 --until-done -- sh -c {shlex.quote(script)}")
    shown = (await first.communicate())[0].decode()

    assert first.returncode == 1
    assert "taskloom retry form" in shown
    assert "guide, launch" in shown
    assert "status 7. No CSS" in await shell.ok("why launch")

    await shell.ok("retry form")
    status, summary = await finish(spawn, "work --json --jobs 8 --until-done -- true")

    assert (status, summary["ran"]) == (0, {"completed": ["form", "guide", "launch"]})
    assert summary["counts"]["completed"] == 6
    dashboard = (stack.home / "workspaces" / loom.workspace / "DASHBOARD.md").read_text()
    assert "retry form" not in dashboard
    assert "| completed | ██████████ 6/6 |" in dashboard
    tasks = {task.id: task for task in (await loom.list()).tasks if not task.is_project}
    for task in tasks.values():
        assert task.attempt == (2 if task.id == "form" else 1)
        assert all(tasks[each].completed_at <= task.claimed_at for each in task.depends_on)


async def test_a_command_gets_the_brief_and_one_workers_key_run_after_run(
    spawn: Spawn, team: Team
) -> None:
    script = 'echo "$TASKLOOM_TOKEN $TASKLOOM_ATTEMPT ${TASKLOOM_DATABASE_URL-none}"; cat'
    tokens = []
    for revoke in (False, True, False):
        task = await team.admin.create("Paint the fence")
        await finish(spawn, running(script), TASKLOOM_DATABASE_URL="secret")
        summary = (await team.admin.get(task.id)).summary or ""
        token, attempt, database = summary.split()[:3]
        assert (attempt, database) == ("1", "none")
        assert "Paint the fence" in summary
        tokens.append(token)
        if revoke:
            await team.admin.revoke_key(Token.parse(token).key)

    assert tokens[0] == tokens[1] != tokens[2]
    keys = [key for key in await team.admin.list_keys() if key.actor == "worker"]
    assert {key.key for key in keys} == {Token.parse(token).key for token in tokens}
    assert {(key.role, key.human) for key in keys} == {("worker", False)}


async def test_only_workers_and_admins_can_work(shell: Shell, spawn: Spawn, team: Team) -> None:
    manager = shell.setting(TASKLOOM_TOKEN=await team.token_for("grace", "manager", human=True))
    assert "--role worker" in await manager.refused("work -- true")
    assert "is a person" in await shell.refused("work --as grace -- true")

    await team.admin.create("A")
    await finish(spawn, running("true"), TASKLOOM_TOKEN=await team.token_for("ada"))
    assert (await team.admin.get("T-1")).assignee == "ada"


async def test_a_failure_keeps_the_clean_end_of_a_flood(spawn: Spawn, loom: Client) -> None:
    await loom.create("A")

    script = r"head -c 20000000 /dev/zero | tr '\0' x; printf '\033[31mlast\0\377words'; exit 3"
    status, _ = await finish(spawn, running(script))

    reason = (await loom.list_notes("T-1")).notes[-1].text
    assert status == 1
    assert reason.startswith("The command exited with status 3.")
    assert reason.endswith("xlast\ufffdwords")
    assert len(reason) < 5000


async def test_a_command_that_reports_for_itself_is_left_to_finish(
    spawn: Spawn, loom: Client
) -> None:
    await loom.create("A")

    script = "taskloom block --reason 'Which colour?' && taskloom note --text Afterwards; exit 1"
    status, summary = await finish(spawn, running(script))

    assert (status, summary["ran"]) == (0, {"blocked": ["T-1"]})
    notes = (await loom.list_notes("T-1")).notes
    assert [note.text for note in notes] == ["Which colour?", "Afterwards"]


async def test_what_a_finished_command_left_behind_is_ended(spawn: Spawn, loom: Client) -> None:
    await loom.create("A")

    script = FAMILY + "until [ $(wc -l < pids) -eq 3 ]; do :; done"
    status, summary = await finish(spawn, running(script))

    assert (status, summary["ran"]) == (0, {"completed": ["T-1"]})
    assert all_gone(await family_started())


async def test_cancelling_a_task_stops_even_a_command_that_ignores_sigterm(
    spawn: Spawn, loom: Client
) -> None:
    await loom.create("A")
    work = await spawn(running(f"trap '' TERM; {FAMILY} wait"))
    pids = await family_started()

    await loom.cancel("T-1")

    assert json.loads((await work.communicate())[0])["ran"] == {"lost": ["T-1"]}
    assert all_gone(pids)


@pytest.mark.parametrize(
    ("number", "options", "status"), [(signal.SIGINT, "--until-done", 130), (signal.SIGTERM, "", 0)]
)
async def test_a_signal_ends_the_commands_and_releases_their_tasks(
    number: signal.Signals, options: str, status: int, spawn: Spawn, loom: Client
) -> None:
    await loom.create("Runs")
    await loom.create("Has no free slot")
    work = await spawn(running(FAMILY + "wait", options))
    pids = await family_started()

    work.send_signal(number)
    _, log = await work.communicate()

    assert work.returncode == status, log.decode()
    assert all_gone(pids)
    tasks = (await loom.list()).tasks
    assert [(task.status, task.attempt) for task in tasks] == [("pending", 1), ("pending", 0)]


async def test_no_command_survives_a_kill_9(spawn: Spawn, loom: Client) -> None:
    await loom.create("A")
    work = await spawn(running(FAMILY + "wait", "--lease 1"))
    pids = await family_started()

    work.kill()

    await eventually(lambda: all_gone(pids))
    assert (await loom.wait("T-1", "pending")).status == "pending"


async def test_a_program_that_cannot_start_fails_no_task(
    spawn: Spawn, loom: Client, tmp_path: Path
) -> None:
    await loom.create("A")
    script = tmp_path / "agent"
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)

    work = await spawn("work --until-done -- ./agent")

    assert b"#!" in (await work.communicate())[1]
    assert (work.returncode, (await loom.get("T-1")).status) == (1, "pending")


async def test_a_later_run_fixes_a_rejected_task_and_keeps_its_assignment(
    spawn: Spawn, team: Team, loom: Client
) -> None:
    await team.token_for("ada")
    await add(loom, "a", assign_to="ada")
    line = running("cat", "--until-done --lease 3600 --as ada")
    await finish(spawn, line)
    await loom.reject("a", "Add a test")
    assert "was rejected" in (await loom.why("a")).causes[0].message

    _, summary = await finish(spawn, line)

    task = await loom.get("a")
    assert (summary["ran"], task.attempt, task.assigned_to) == ({"in_review": ["a"]}, 2, "ada")
    assert "Add a test" in (task.summary or "")


async def test_one_of_two_running_works_fixes_each_rejection(spawn: Spawn, loom: Client) -> None:
    await add(loom, "a", review_required=True)
    line = "work --lease 3600 -- sh -c 'taskloom note --text Ran'"
    for work in [await spawn(line) for _ in range(2)]:
        await work.stderr.readline()

    for _ in range(3):
        await reaches(loom, "a", "in_review")
        await loom.reject("a", "Again")

    assert (await reaches(loom, "a", "in_review")).attempt == 4
    notes = (await loom.list_notes("a")).notes
    assert [note.attempt for note in notes if note.text == "Ran"] == [1, 2, 3, 4]


async def test_the_fix_that_another_work_is_running_is_left_to_it(
    spawn: Spawn, loom: Client
) -> None:
    await add(loom, "a", review_required=True)
    await finish(spawn, running("true"))
    await loom.reject("a", "Again")
    await spawn(running(FAMILY + "wait"))
    await family_started()
    await add(loom, "b")

    second = asyncio.create_task(finish(spawn, running("true")))
    await reaches(loom, "b", "completed")
    fixing = await loom.get("a")
    await loom.cancel("a")  # Until then it waits, in case the other's lease runs out.
    _, summary = await second

    assert (summary["ran"], fixing.status, fixing.attempt) == (
        {"completed": ["b"]},
        "in_progress",
        2,
    )


async def test_a_command_that_outstays_its_submission_is_stopped_when_the_fix_passes_on(
    spawn: Spawn, loom: Client
) -> None:
    await add(loom, "a")
    await spawn(running(f"taskloom submit; {FAMILY} wait"))
    pids = await family_started()
    await loom.reject("a", "Again")

    await loom.release("a", hand_to="admin")

    assert await eventually(lambda: all_gone(pids))


async def test_the_summary_counts_all_that_a_failure_holds_up(
    shell: Shell, spawn: Spawn, loom: Client
) -> None:
    chain = [{"id": "b", "depends_on": ["a"]}, {"id": "c", "depends_on": ["b"]}]
    await plan(loom, "first", "a", *chain)
    await plan(loom, "second", "d", "e", depends_on=["first"])

    work = await spawn("work --until-done -- false")

    assert "a holds up 4 tasks in all." in (await work.communicate())[0].decode()
    assert "a holds up 2 tasks in all." in await shell.ok("project first")


async def test_the_summary_names_whom_the_ready_tasks_are_assigned_to(
    spawn: Spawn, team: Team, loom: Client
) -> None:
    await team.token_for("ada")
    await add(loom, "a", assign_to="ada")

    shown = (await (await spawn("work --until-done -- true")).communicate())[0].decode()

    assert "ada: a" in shown
    assert "--as NAME" in shown


async def test_piped_lines_are_aligned_whatever_the_ids(spawn: Spawn, loom: Client) -> None:
    await loom.create("Paint", id="a")
    await loom.create("Paint", id="a-rather-long-id")

    shown = (await (await spawn("work --until-done -- true")).communicate())[0].decode()

    lines = [line for line in shown.splitlines() if line.endswith(": Paint")]
    assert len(lines) == 4
    assert len({line.index(" a") for line in lines}) == 1
