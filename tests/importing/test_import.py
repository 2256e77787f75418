"""`taskloom import` against a server."""

import random

import pytest

from taskloom import InvalidCommand
from tests.importing.files import beads, issue, link_reasons, row_reasons
from tests.support.waiting import eventually


async def test_shuffled_input_keeps_every_edge_and_each_loss_is_reported(shell, loom):
    chain = [issue(f"t{n}", blocks=[f"t{n - 1}"]) for n in range(700)]
    beads(*random.Random(1).sample(chain, len(chain)))

    result = await shell.json("import .")

    assert result["counts"]["links"] == {"total": 700, "imported": 699, "changed": 0, "skipped": 1}
    assert link_reasons(result) == {("t0", "t-1"): "dangling"}
    stored = {task.id: task.depends_on for task in (await loom.list(limit=1000)).tasks}
    assert stored == {f"t{n}": [f"t{n - 1}"] * (n > 0) for n in range(700)}


async def test_a_dry_run_changes_nothing_and_says_what_the_real_run_does(shell, loom):
    beads(issue("a", blocks=["b"]), issue("b", blocks=["a"]), issue("c", status="tombstone"))

    said = await shell.ok("import . --dry-run")
    dry = await shell.json("import . --dry-run")
    assert (await loom.list()).total == 0

    assert await shell.json("import .") == dry | {"dry_run": False}
    assert "Would import 2 tasks" in said
    assert "c (issues.jsonl:3): It was deleted." in said
    assert "b → a (dependency): These would wait for each other" in said


async def test_an_old_file_never_overwrites_newer_work(shell, loom):
    created = {"created_at": "2026-01-01T00:00:00Z"}
    beads(issue("a", **created), issue("b", blocks=["a"]), issue("c", **created))
    await shell.ok("import .")
    await loom.update("a", title="Better")
    await loom.undepend("b", ["a"])
    await loom.cancel("c")
    before = await shell.ok("export")

    result = await shell.json("import .")

    assert await shell.ok("export") == before
    assert row_reasons(result) == {
        "a": ["already_here"],
        "b": ["already_here"],
        "c": ["differs_here"],
    }
    assert link_reasons(result) == {("b", "a"): "differs_here"}


async def test_importing_again_adds_new_tasks_links_and_comments(shell, loom):
    beads(issue("a", comments=["One"]))
    await shell.ok("import .")
    beads(issue("a", comments=["One", "Two"], blocks=["b"]), issue("b"))

    await shell.ok("import .")

    assert (await loom.get("a")).blocked_by == ["b"]
    assert [note.text for note in (await loom.list_notes("a")).notes] == ["One", "Two"]


async def test_another_source_with_the_same_ids_is_told_to_take_a_prefix(shell, loom):
    await loom.create("Something else", task="1")
    beads(issue("1"), issue("2", blocks=["1"]))

    assert "import with `--prefix`" in await shell.ok("import . --dry-run")
    await shell.ok("import . --prefix web-")

    assert (await loom.get("web-2")).depends_on == ["web-1"]


async def test_the_board_shows_imported_work_and_is_the_same_when_rebuilt(shell, loom):
    beads(
        *(issue("broke", status="failed"), issue("stuck", blocks=["broke"])),
        *(issue("held", status="deferred"), issue("shown", status="review")),
        *(issue("p", status="closed"), issue("done", status="closed", parent="p")),
    )
    await shell.ok("import .")

    board = await loom.board()
    await loom.rebuild_board()

    kinds = {cause.task: cause.kind for cause in board.attention}
    assert kinds == {"broke": "failed", "stuck": "stuck", "held": "hold", "shown": "review"}
    assert [(each.id, each.status) for each in board.projects] == [("p", "completed")]

    async def rebuilt():
        again = await loom.board()
        return again.seq > board.seq and again

    again = await eventually(rebuilt)
    assert (again.counts, again.attention) == (board.counts, board.attention)


async def test_imported_work_starts_no_session(shell, team, loom):
    dispatcher = await team.join("runner", "dispatcher")
    profile = {"agent": "fixer", "runtime": "process", "max_sessions": 1}
    await dispatcher.command("agent.register", dispatcher="one", **profile)
    beads(issue("a", assignee="fixer"), issue("b", assignee="fixer", status="in_progress"))

    await shell.ok("import .")

    tasks = (await loom.list()).tasks
    assert [(task.assignee, task.dispatch) for task in tasks] == [(None, None), ("admin", None)]
    with pytest.raises(InvalidCommand, match="an import starts none"):
        await loom.import_tasks([{"id": "c", "title": "C", "assigned_to": "fixer"}])


async def test_only_an_admin_imports(shell, team):
    beads(issue("a"))
    manager = shell.setting(TASKLOOM_TOKEN=await team.token_for("boss", "manager"))

    assert "Importing needs the admin role" in await manager.refused("import .")
