"""Two dispatchers, each with a clone of its own, that share only the server and a remote."""

import asyncio
import sys

import pytest

from tests.dispatch.site import HANG, WRITE, Site
from tests.support import eventually
from tests.support.repositories import git

#: The real command, with a dispatcher that no event ever reaches.
DEAF = """
import asyncio
from taskloom_services.cli import main
from taskloom_services.foundation.follow import Follower
Follower.wake = lambda *_: asyncio.sleep(0)
main()
"""


@pytest.fixture
def origin(site):
    bare = site.folder / "origin.git"
    git(site.repository, "clone", "--bare", ".", bare)
    git(site.repository, "remote", "add", "origin", bare)
    return bare


@pytest.fixture
async def far(team, origin, tmp_path_factory):
    async with Site.open(team, tmp_path_factory.mktemp("far")) as other:
        git(other.repository, "remote", "add", "origin", origin)
        git(other.repository, "fetch", "origin")
        git(other.repository, "reset", "--hard", "origin/main")
        yield other


async def test_racing_dispatchers_launch_each_task_once_and_pass_its_commit_on(site, far, origin):
    # Nobody finishes before both have a task, so that the last one needs the other's commits.
    meet = f'until ls "{site.seen}"/fixer-* && ls "{far.seen}"/fixer-*; do sleep 0.1; done'
    for machine in (site, far):
        machine.agent(script=f"{meet}; {WRITE}", remote="origin", max_sessions=2)
    await asyncio.gather(site.dispatch(), far.dispatch())
    parts = [f"part-{number}" for number in range(6)]
    tasks = [{"id": part, "title": "A part"} for part in parts]
    whole = {"id": "whole", "title": "Join them", "depends_on": parts}
    await site.loom.create_project("A plan", [*tasks, whole], task="plan")

    await site.loom.assign("plan", "fixer", review_required=False)

    for task in [*parts, "whole"]:
        assert len((await site.settled(task, "completed")).launches) == 1
        assert len(site.prompts(task) + far.prompts(task)) == 1
    assert [git(origin, "show", f"taskloom/whole:{part}.txt") for part in parts] == ["run 1"] * 6
    assert site.leftovers() + far.leftovers() + await site.live_keys() == []


async def test_two_parents_that_finish_at_once_launch_their_dependent_once_with_no_event(site, far):
    for machine in (site, far):
        machine.agent(remote="origin")
        await machine.dispatcher(command=(sys.executable, "-P", "-c", DEAF)).start()
    await eventually(lambda: all(one.dispatchers[0].log.recent for one in (site, far)))
    for parent in "ab":
        await site.loom.create("A parent", task=parent)
        await site.loom.claim(parent, start=True)
    await site.assign("c", depends_on=["a", "b"])

    await asyncio.gather(site.loom.complete("a"), site.loom.complete("b"))

    task = await site.until("c", lambda task: task.handover and task.handover.commit)
    assert (len(task.launches), len(site.prompts("c") + far.prompts("c"))) == (1, 1)


async def test_unfinished_edits_follow_a_task_that_is_reassigned_to_another_machine(site, far):
    site.agent("stuck", HANG, remote="origin")
    far.agent(remote="origin")
    await asyncio.gather(site.dispatch(), far.dispatch())
    await site.assign("a", "stuck")
    await site.hanging("a")

    await site.loom.release("a")
    await site.loom.assign("a", "fixer")
    await far.handed_in("a")

    assert far.on_branch("a", "draft.txt") == "draft"


async def test_a_machine_that_returns_cleans_up_what_was_abandoned_and_pushes_nothing(
    site, far, origin
):
    site.agent(script=HANG, remote="origin")
    far.agent(remote="origin")
    lost = await site.dispatch()
    await site.assign("a")
    await site.hanging("a")
    await lost.kill()
    await far.dispatch()

    await site.loom.command("launch.abandon", task="a")
    await far.until("a", lambda task: task.handover and task.handover.commit)
    pushed = git(origin, "for-each-ref")
    await site.dispatch()
    task = await site.until("a", lambda task: task.launches[0].state == "settled")

    assert (task.status, site.leftovers()) == ("in_review", [])
    assert git(origin, "for-each-ref") == pushed
    assert site.on_branch("a", "draft.txt") == "draft"


async def test_a_remote_that_is_gone_holds_up_no_cleanup(site, origin):
    site.agent(script=HANG, remote="origin")
    await site.dispatch()
    await site.assign("a")
    await site.hanging("a")
    origin.rename(origin.with_name("moved"))

    await site.loom.cancel("a")
    await site.settled("a", "cancelled")

    assert (site.leftovers(), site.on_branch("a", "draft.txt")) == ([], "draft")


async def test_a_push_that_keeps_failing_keeps_the_work_and_not_the_session(site, origin):
    moved = origin.with_name("moved")
    site.agent(script=f'mv "{origin}" "{moved}"; {WRITE}', remote="origin")
    await site.dispatch()
    await site.assign("a", review_required=False)

    task = await site.until("a", lambda task: task.launches[0].cleaned)
    assert (task.launches[0].cleaned, task.handover.commit) == (["close"], None)
    moved.rename(origin)
    await site.settled("a", "completed")

    assert git(origin, "show", "taskloom/a:a.txt") == "run 1"
