"""The board: as DASHBOARD.md, as snapshots on NATS, and rebuilt from the log."""

import random

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from taskloom import Priority
from taskloom.lifecycle import Status
from taskloom_services.foundation.event_log import RUNS_PER_READ
from tests.support import eventually
from tests.support.plain import next_json
from tests.support.steps import add, current_board, fail, finish, plan


def dashboard_file(stack, client):
    return stack.home / "workspaces" / client.workspace / "DASHBOARD.md"


async def dashboard(stack, client):
    await current_board(client)
    return dashboard_file(stack, client).read_text()


async def test_the_dashboard_follows_every_mutation(stack, loom):
    for mutate, status in [
        (lambda: add(loom, "job"), Status.PENDING),
        (lambda: loom.block("job", "Wait"), Status.BLOCKED),
        (lambda: loom.unblock("job"), Status.PENDING),
        (lambda: loom.claim("job"), Status.CLAIMED),
        (lambda: loom.start("job"), Status.IN_PROGRESS),
        (lambda: loom.note("job", "Halfway"), Status.IN_PROGRESS),
        (lambda: loom.submit("job"), Status.IN_REVIEW),
        (lambda: loom.approve("job"), Status.COMPLETED),
        (lambda: loom.reopen("job"), Status.PENDING),
        (lambda: fail(loom, "job"), Status.FAILED),
        (lambda: loom.retry("job"), Status.PENDING),
        (lambda: loom.cancel("job"), Status.CANCELLED),
    ]:
        await mutate()

        text = await dashboard(stack, loom)
        assert f"As of event {loom.seq}." in text
        assert f"| {status} | 1 |" in text


async def test_whoever_is_reading_the_dashboard_keeps_a_whole_one(stack, loom):
    await add(loom, "first")
    before = await dashboard(stack, loom)
    path = dashboard_file(stack, loom)

    with path.open() as reading:
        await add(loom, "second")
        assert "second" in await dashboard(stack, loom)
        assert reading.read() == before

    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "text",
    [
        "a | b \\| c \\",
        "<script>alert(1)</script> <!-- &amp;",
        "[link](https://example.com) ![image](x.png) [[wiki]]",
        "**bold** _slanted_ `code` ~~gone~~ snake_case __init__",
        "one\n\n# Heading\r\n| row |\u2028two",
    ],
)
async def test_hostile_text_stays_text_on_the_dashboard(stack, loom, text):
    await loom.create(text, task="_job_")
    await fail(loom, "_job_", text)

    tokens = MarkdownIt("js-default", {"html": True}).parse(await dashboard(stack, loom))

    cells = [token.children for token in tokens if token.children]
    marked_up = [part.content for parts in cells for part in parts if part.type != "text"]
    shown = {"".join(part.content for part in parts) for parts in cells}
    flat = " ".join(text.split())
    assert marked_up == ["taskloom retry _job_"]
    assert {"_job_", flat, f"_job_ failed: {flat}"} <= shown


async def test_the_dashboard_says_when_it_lists_only_some_tasks(stack, loom):
    await plan(loom, "ready", *(f"r{n}" for n in range(80)))
    await plan(loom, "waiting", *(f"w{n}" for n in range(27)), depends_on=["ready"])
    await add(loom, "held")
    await loom.block("held", "Wait")
    await loom.claim_next(count=55)

    text = await dashboard(stack, loom)

    notices = [line.partition(":")[0] for line in text.splitlines() if line.startswith("And ")]
    assert notices == ["And 5 more", "And 5 more", "And 7 more"]


async def test_the_board_shows_projects_agents_and_recent_activity(team, loom):
    ada = await team.join("ada")
    await plan(loom, "project", "done", "doing", "dropped")
    await loom.cancel("dropped")
    await finish(ada, "done")
    await ada.claim("doing")

    board = await current_board(loom)

    assert [(each.id, each.completed, each.total) for each in board.projects] == [("project", 1, 2)]
    assert [(each.name, each.working, each.completed) for each in board.agents] == [("ada", 1, 1)]
    assert [(each.type, each.task, each.actor) for each in board.recent[:2]] == [
        ("task.claimed", "doing", "ada"),
        ("task.completed", "done", "ada"),
    ]


async def test_snapshots_of_the_board_are_published(wire, loom):
    snapshots = await wire.subscribe(f"taskloom.board.{loom.workspace}")

    await add(loom, "a", "b")

    while (snapshot := await next_json(snapshots))["seq"] < loom.seq:
        pass
    assert snapshot == await loom.query("board.get")


async def test_a_rebuild_repairs_a_damaged_board(rig, rig_team, rig_database):
    loom = rig_team.admin
    await add(loom, "done", "broken", "free")
    await finish(loom, "done")
    await fail(loom, "broken")
    await rig.start("projector")
    before = await current_board(loom)
    await rig_database.execute(
        "UPDATE board_tallies SET count = 99 WHERE workspace = $1", loom.workspace
    )

    await loom.rebuild_board()

    assert await current_board(loom) == replace(before, seq=loom.seq)


async def test_a_rebuild_repairs_a_board_that_is_stuck_far_behind(rig, rig_team, rig_database):
    loom = rig_team.admin
    await add(loom, "job")
    await rig.start("projector")
    await current_board(loom)
    await rig_database.execute("DELETE FROM board_decks WHERE workspace = $1", loom.workspace)
    for _ in range(RUNS_PER_READ + 1):
        await loom.note("job", "The board has no card for this")

    await loom.rebuild_board()

    assert [card.id for card in (await current_board(loom)).up_next] == ["job"]


async def test_a_restarted_projector_catches_up_and_writes_to_the_configured_path(
    rig, rig_team, tmp_path
):
    loom = rig_team.admin
    path = tmp_path / loom.workspace / "BOARD.md"
    await rig.start("projector")
    await add(loom, "seen")
    await current_board(loom)
    await rig.kill("projector")
    await add(loom, "missed")

    await rig.start_process("moved", "projector", dashboard_path=tmp_path / "{workspace}/BOARD.md")

    await eventually(lambda: path.exists() and "| pending | 2 |" in path.read_text())
    assert "missed" not in dashboard_file(rig, loom).read_text()


async def test_the_board_goes_on_when_its_file_cannot_be_written(rig, rig_team, tmp_path):
    (tmp_path / "file").touch()
    await rig.start_process("misled", "projector", dashboard_path=tmp_path / "file/{workspace}.md")

    await add(rig_team.admin, "job")

    assert (await current_board(rig_team.admin)).counts["pending"] == 1
    await eventually(lambda: "could not be written" in rig.log("misled"))


async def test_a_project_whose_tasks_are_all_cancelled_needs_attention(loom):
    await plan(loom, "project", "job")
    await add(loom, "next", depends_on=["project"])

    await loom.cancel("job")

    [cause] = (await current_board(loom)).attention
    assert (cause.kind, cause.task) == ("empty_project", "project")


async def test_up_next_is_in_order_though_neighbouring_tasks_share_a_row(loom):
    chance = random.Random(0)
    tasks = [{"id": f"t{each}", "priority": chance.choice(list(Priority))} for each in range(300)]
    await plan(loom, "p", *tasks)

    for _ in range(3):
        ready = [task.id for task in (await loom.list(ready=True, limit=20)).tasks]
        assert [card.id for card in (await current_board(loom)).up_next] == ready
        for task in ready:
            await finish(loom, task)


async def test_the_retry_of_a_launchable_agents_task_keeps_its_assignment(stack, team, loom):
    runner, fixer = await team.join("runner", "dispatcher"), await team.join("fixer")
    await add(loom, "launched", assign_to="fixer")
    await add(loom, "plain")
    await plan(loom, "later", {"id": "stranded", "depends_on": ["launched"]})
    await fail(fixer, "launched")
    await fail(loom, "plain")
    await runner.command(
        "agent.register", dispatcher="here", agent="fixer", runtime="acp", max_sessions=1
    )

    board = await current_board(loom)

    assert {each.task: each.command for each in board.attention} == {
        "launched": "taskloom retry launched --keep-assignment",
        "stranded": "taskloom retry launched --keep-assignment",
        "plain": "taskloom retry plain",
    }
    assert "taskloom retry launched --keep-assignment" in await dashboard(stack, loom)
    [stuck] = (await loom.project_status("later")).stuck
    assert stuck.command == "taskloom retry launched --keep-assignment"
