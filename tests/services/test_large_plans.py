"""The largest plan that the limits allow, in the two shapes that strain a graph most."""

import pytest

from taskloom import DependencyCycle, LimitExceeded, limits
from tests.support.steps import current_board, fail, finish, ids, logged

SIZE = limits.PROJECT_TASKS
LAST = f"t{SIZE - 1}"


async def create_plan(loom, dependency_of):
    tasks = [
        {"id": f"t{n}", "title": f"Step {n}", "depends_on_indices": [dependency_of(n)] if n else []}
        for n in range(SIZE)
    ]
    return await loom.create_project("Large", tasks, task="large")


async def test_the_longest_chain_can_be_planned_explained_and_cancelled(rig_team):
    loom = rig_team.admin
    created = await create_plan(loom, lambda n: n - 1)

    with pytest.raises(DependencyCycle):
        await loom.depend("t0", [LAST])
    with pytest.raises(LimitExceeded):
        await loom.create("One too many", project="large")
    assert (await loom.project_status("large")).critical_path == ids(created.tasks)
    assert (await fail(loom, "t0")).stuck_tasks == ["t1"]
    assert [cause.task for cause in (await loom.why(LAST)).causes] == ["t0"]
    assert len((await loom.cancel("large")).cancelled_tasks) == SIZE - 1


async def test_the_widest_fan_out_is_freed_by_one_completion(rig, rig_team):
    loom = rig_team.admin
    await create_plan(loom, lambda _: 0)

    assert len((await finish(loom, "t0")).unblocked_tasks) == SIZE - 1

    assert (await loom.list(ready=True, limit=1)).total == SIZE - 1
    assert ids(await loom.claim_next(count=2)) == ["t1", "t2"]
    await rig.start_process("followers", "resolver", "projector")
    await logged(loom, LAST, "task.unblocked")
    assert (await current_board(loom)).counts["pending"] == SIZE - 3
