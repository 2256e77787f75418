"""The verbs, and the views of what they did."""

import shlex

from taskloom import Client
from tests.support import Team
from tests.support.shell import EXAMPLE_PLAN, Shell, Spawn


async def test_a_task_goes_through_its_life_by_verbs(shell: Shell, team: Team) -> None:
    ada = shell.setting(TASKLOOM_TOKEN=await team.token_for("ada"))
    steps = [
        (shell, "add Login --id a", "pending"),
        (ada, "claim a --lease 60", "claimed"),
        (ada, "heartbeat a", "claimed"),
        (ada, "release a", "pending"),
        (shell, "block a 'Which provider?'", "blocked"),
        (shell, "unblock a", "pending"),
        (shell, "cancel a --reason Later", "cancelled"),
        (shell, "reactivate a", "pending"),
        (ada, "claim a", "claimed"),
        (ada, "start a", "in_progress"),
        (ada, "fail a --reason Broke", "failed"),
        (shell, "retry a", "pending"),
        (shell, "assign a --clear", "pending"),
        (shell, "assign a ada", "pending"),
        (ada, "claim-next", "in_progress"),
        (ada, "submit a Draft --deliverable a.py", "in_review"),
        (shell, "reject a 'Add a test'", "in_progress"),
        (ada, "complete a --summary Tested", "in_review"),
        (shell, "approve a", "completed"),
        (shell, "wait a", "completed"),
        (shell, "reopen a", "pending"),
    ]
    for who, line, status in steps:
        assert status in await who.ok(line), line
        assert (await team.admin.get("a")).status == status, line

    shown = await shell.ok("show a")
    assert all(text in shown for text in ("Which provider?", "Broke", "Add a test", "Tested"))


async def test_update_changes_only_what_is_given_and_can_clear(shell: Shell, loom: Client) -> None:
    await shell.ok(
        "add A -p High --tag x,y --tag z --scheduled-at +1h --due 2030-01-31 -d - "
        """--acceptance-criteria 'Fast, and right' --metadata '{"n": 1}'""",
        stdin="From a pipe",
    )
    before = await loom.get("T-1")
    await shell.ok("update T-1 --scheduled-at none --tags '' --expected-version 1")
    after = await loom.get("T-1")

    assert (before.tags, after.tags) == (["x", "y", "z"], [])
    assert before.scheduled_at is not None
    assert after.scheduled_at is None
    assert (after.priority, after.description, after.metadata) == ("high", "From a pipe", {"n": 1})
    assert after.acceptance_criteria == ["Fast, and right"]
    assert "version" in await shell.refused("update T-1 --title B --expected-version 1")


async def test_dependencies_are_added_and_removed(shell: Shell, loom: Client) -> None:
    for task in "abc":
        await loom.create(task, task=task)

    assert "Waits for  a, b" in await shell.ok("depend c a --depends-on b")
    assert (await shell.json("undepend c a"))["task"]["depends_on"] == ["b"]


async def test_a_command_under_work_cannot_finish_a_later_attempt(
    shell: Shell, loom: Client
) -> None:
    await loom.create("A")
    await loom.claim("T-1")
    await loom.release("T-1")
    await loom.claim("T-1", start=True)
    under_work = shell.setting(TASKLOOM_TASK="T-1")

    stale = await under_work.setting(TASKLOOM_ATTEMPT="1").run("complete --json")
    assert "CLAIM_LOST" in stale.stdout
    assert "completed" in await under_work.setting(TASKLOOM_ATTEMPT="2").ok("complete")


async def test_list_filters_and_pages(shell: Shell) -> None:
    await shell.ok(f"plan {shlex.quote(str(EXAMPLE_PLAN))}")

    async def ids(line: str) -> list[str]:
        return [task["id"] for task in (await shell.json(line))["tasks"]]

    assert await ids("ready") == ["schema", "threats"]
    assert await ids("list --status todo,blocked --tag backend") == ["schema", "api"]
    assert await ids("list --kind project") == ["login"]
    assert await ids("list --search help") == ["guide"]
    first = await shell.run("list --limit 4")
    cursor = first.stderr.split()[-1].rstrip(".")
    assert "Showing 4 of 7" in first.stderr
    assert await ids(f"list --cursor {cursor}") == (await ids("list --all"))[4:]


async def test_wait_exits_1_when_the_time_is_up(shell: Shell, loom: Client) -> None:
    await loom.create("A")

    result = await shell.run("wait T-1 --timeout 0")

    assert result.exit_code == 1
    assert "taskloom why T-1" in result.stderr


async def test_the_board_and_the_project_name_the_cure(shell: Shell, loom: Client) -> None:
    await shell.ok(f"plan {shlex.quote(str(EXAMPLE_PLAN))}")
    await loom.claim("schema", start=True)
    await loom.fail("schema", "No database")

    for line in ("board", "board --rebuild", "project login", "why launch"):
        assert "$ taskloom retry schema" in await shell.ok(line), line
    assert "No database" in await shell.ok("events schema --type failed")


async def test_a_watched_board_follows_changes(loom: Client, spawn: Spawn) -> None:
    board = await spawn("board --watch")
    assert board.stdout is not None
    assert b"no tasks yet" in await board.stdout.readline()

    await loom.create("Something new")

    await board.stdout.readuntil(b"Something new")


async def test_the_graph_of_a_task_has_what_comes_before_and_after_it(shell: Shell) -> None:
    await shell.ok(f"plan {shlex.quote(str(EXAMPLE_PLAN))}")

    rows = (await shell.ok("graph form")).splitlines()[1:]

    stages = [row.split()[:2] for row in rows]
    assert stages == [
        ["1", "threats"],
        ["2", "form"],
        ["3", "guide"],
        ["4", "launch"],
        ["5", "login"],
    ]


async def test_titles_are_text_in_mermaid_and_dot(shell: Shell, loom: Client) -> None:
    await loom.create('"] --> <b>\\', task="end")
    await loom.create("Next", task="b", depends_on=["end"])

    mermaid, dot = await shell.ok("graph -f mermaid"), await shell.ok("graph -f dot")

    assert 'n0["#34;#93; --#62; #60;b#62;#92; (end)"]' in mermaid
    assert "n0 --> n1" in mermaid
    assert r'"end" [label="\"] --> <b>\\ (end)"' in dot
    assert '"end" -> "b";' in dot


async def test_clearing_a_projects_assignment_says_unassigned(shell: Shell, loom: Client) -> None:
    await loom.create_project("P", [{"id": "a", "title": "A", "assign_to": "admin"}], id="p")

    shown = await shell.ok("assign p --clear")

    assert shown.splitlines()[1].split() == ["Unassigned", "a"]


async def test_a_refusal_blames_the_option_that_was_typed(shell: Shell) -> None:
    assert "`--id`: an id has" in await shell.refused("add x --id 'a b'")


async def test_a_patch_takes_todo_for_pending(shell: Shell, loom: Client) -> None:
    await loom.claim((await loom.create("A")).id)

    assert (await shell.json("patch T-1 --move-to todo"))["task"]["status"] == "pending"
