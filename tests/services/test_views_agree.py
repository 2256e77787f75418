"""On random graphs, list, ready, claim and the board agree, and a rebuilt board is the same."""

import contextlib
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from taskloom import Priority, Refusal
from taskloom.lifecycle import OPEN
from tests.support import eventually
from tests.support.steps import all_tasks, current_board, fail, finish, ids, listed

TASKS = [f"t{n}" for n in range(14)]
PROJECTS = ["p0", "p1", "p2"]
MOVES = 150


async def build_graph(loom, dice):
    for project in PROJECTS:
        await loom.create(project, task=project, kind="project")
    for at, task in enumerate(TASKS):
        await loom.create(
            task,
            task=task,
            priority=dice.choice(list(Priority)),
            project=dice.choice([None, *PROJECTS]),
            depends_on=dice.sample(TASKS[:at], min(at, dice.choice([0, 1, 1, 2]))),
            until=dice.choice(["completed", "settled"]),
        )


def random_move(loom, dice):
    task, anything, other = dice.choice(TASKS), *dice.sample(TASKS + PROJECTS, 2)
    moves = [
        *[lambda: finish(loom, task)] * 3,
        lambda: fail(loom, task),
        lambda: loom.claim(task, start=True),
        lambda: loom.submit(task),
        lambda: loom.approve(task),
        lambda: loom.reject(task, "No"),
        lambda: loom.release(task),
        lambda: loom.block(task, "Wait"),
        lambda: loom.unblock(task),
        lambda: loom.retry(task),
        lambda: loom.reopen(task),
        lambda: loom.cancel(anything),
        *[lambda: loom.reactivate(anything)] * 3,
        lambda: loom.assign(anything, dice.choice(["admin", None])),
        lambda: loom.depend(anything, [other]),
        lambda: loom.update(anything, depends_on=[]),
        lambda: loom.update(anything, project=dice.choice([None, *PROJECTS])),
        lambda: loom.update(task, priority=dice.choice(list(Priority))),
    ]
    return dice.choice(moves)()


def unmet(task, by_id):
    """Worked out from the edges alone."""
    own = {
        each
        for each in task.depends_on
        if by_id[each].status != "completed"
        and not (by_id[each].status == "cancelled" and each in task.until_settled)
    }
    return own | unmet(by_id[task.project], by_id) if task.project else own


async def settled_views(loom):
    """The tasks and the board at one position in the log, with no roll-up left to come."""

    async def read():
        board, tasks = await current_board(loom), await all_tasks(loom)
        for project in (task for task in tasks if task.is_project and task.status != "cancelled"):
            assert project.progress.finished == (project.status == "completed")
        assert (await loom.info()).seq == board.seq
        return tasks, board

    return await eventually(read)


async def check_views(loom):
    everything, board = await settled_views(loom)
    by_id = {task.id: task for task in everything}
    tasks = [task for task in everything if not task.is_project]
    waiting = [task for task in tasks if task.status in ("pending", "blocked")]
    for task in waiting:
        assert set(task.blocked_by) == unmet(task, by_id)
        assert (task.status == "blocked") == bool(task.blocked_by or task.hold)
    stuck = {
        task.id
        for task in waiting
        if any(by_id[each].status in ("failed", "cancelled") for each in task.blocked_by)
    }
    troubled = {task.id for task in tasks if task.hold or task.status in ("failed", "in_review")}

    assert Counter(board.counts) == Counter(task.status for task in tasks)
    assert Counter(board.priorities) == Counter(t.priority for t in tasks if t.status in OPEN)
    assert set(await listed(loom, stuck=True)) - set(PROJECTS) == stuck
    assert {cause.task for cause in board.attention} == stuck | troubled
    assert ids(board.up_next) == await listed(loom, ready=True)
    for card in board.active + board.up_next + board.blocked:
        assert (card.status, card.assignee) == (by_id[card.id].status, by_id[card.id].assignee)
    for shown in board.projects:
        project = by_id[shown.id]
        assert (shown.status, shown.completed) == (project.status, project.progress.completed)
    return board


@pytest.mark.parametrize("seed", range(4))
async def test_all_views_agree_on_a_random_graph(loom, seed):
    dice = random.Random(seed)
    await build_graph(loom, dice)
    for move in range(1, MOVES + 1):
        with contextlib.suppress(Refusal):
            await random_move(loom, dice)
        if move % 30 == 0:
            board = await check_views(loom)

    await loom.rebuild_board()
    rebuilt = await check_views(loom)

    # The resolver may log a status between the two, which shows only as activity.
    assert replace(rebuilt, seq=board.seq, recent=board.recent) == board
    assert ids(await loom.claim_next(count=len(TASKS))) == ids(board.up_next)
