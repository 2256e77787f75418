"""The dispatcher gets SIGKILL between every two steps, and it makes no difference."""

from collections import defaultdict

import pytest

from taskloom.launch import DeliveryState, Step
from taskloom_services.foundation.concurrency import together
from tests.dispatch.ordeal import Ordeal
from tests.dispatch.site import WRITE
from tests.support import eventually
from tests.support.repositories import git

BETWEEN_STEPS = ("reserved", "acted", "recorded")
#: Else a quick agent overtakes its delivery, and the points differ from run to run.
WAIT = 'until [ -f "$SEEN/go-$AGENT-$RUN" ]; do sleep 0.1; done'
DRAFT = 'echo "draft $RUN" >> draft.txt; sleep 600 & touch "$SEEN/drafted-$RUN"; wait'


@pytest.fixture
async def ordeal(stack, tmp_path):
    async with Ordeal.open(stack, tmp_path) as opened:
        yield opened


async def prompted(site, agent, run):
    def has_it(task):
        deliveries = [one.delivery for one in task.launches if one.agent == agent and one.delivery]
        return (str(run), DeliveryState.ACKNOWLEDGED) in [(one.id, one.state) for one in deliveries]

    await site.until("a", has_it)
    (site.seen / f"go-{agent}-{run}").touch()


async def drafted(site, run):
    await prompted(site, "drafter", run)
    await eventually((site.seen / f"drafted-{run}").exists)


async def live_through_a_task(ordeal):
    """It is launched, blocked, resumed, reassigned, checked, rejected, fixed and approved."""
    site, loom = ordeal.site, ordeal.site.loom
    ordeal.agent("drafter", DRAFT, setup="true")
    ordeal.agent("fixer", f"{WAIT}; {WRITE}", check="test -f a.txt")
    await loom.create_key("drafter")
    await site.assign("a", "drafter")
    async with ordeal.restarting():
        await drafted(site, 1)
        await loom.block("a", "Which colour?")
        await loom.unblock("a")
        await drafted(site, 2)
        await loom.block("a", "Wrong agent")
        await loom.assign("a", "fixer")
        await loom.unblock("a")
        await prompted(site, "fixer", 1)
        await site.handed_in("a")
        await loom.reject("a", "Add an index")
        await prompted(site, "fixer", 2)
        await site.handed_in("a", runs=2)
        await loom.approve("a")
        task = await site.settled("a", "completed")
        await eventually(lambda: not ordeal.spared)

    assert [launch.agent for launch in task.launches] == ["drafter", "fixer"]
    assert ["Which colour?" in prompt for prompt in site.prompts("a", "drafter")] == [False, True]
    assert ["Add an index" in prompt for prompt in site.prompts("a")] == [False, True]
    for repository in (site.repository, ordeal.github.bare):
        assert git(repository, "show", "taskloom/a:draft.txt") == "draft 1\ndraft 2"
        assert git(repository, "show", "taskloom/a:a.txt") == "run 1\nrun 2"
    assert git(site.repository, "rev-parse", "taskloom/a") == task.handover.commit
    await ordeal.assert_nothing_is_left()


async def test_a_kill_at_each_point_of_a_clean_run_repeats_nothing_and_leaves_nothing(
    stack, tmp_path
):
    async def run(name, points):
        async with Ordeal.open(stack, tmp_path / name) as ordeal:
            ordeal.doom(*points)
            await live_through_a_task(ordeal)
            return ordeal.passed

    # A run for each moment kills a step only once, so it is never the repeat that is put to test.
    runs = defaultdict(list)
    for point in await run("clean", []):
        moment = point.split()[-1]
        runs[moment if moment in BETWEEN_STEPS else "within"].append(point)
    for moment in BETWEEN_STEPS:
        assert {point.split()[1] for point in runs[moment]} == set(Step)

    await together(*(run(name, points) for name, points in runs.items()))


@pytest.mark.parametrize("moment", ["after-issue", "before-spawn_host", "acted"])
async def test_what_was_made_but_never_recorded_is_cleaned_up_before_a_reassignment(ordeal, moment):
    site = ordeal.site
    ordeal.agent("drafter", DRAFT)
    ordeal.agent("fixer", WRITE)
    await site.loom.create_key("drafter")
    await site.assign("a", "drafter", review_required=False)
    ordeal.doom(f"drafter start 0 {moment}")
    await ordeal.run_until_killed()

    reserved = await site.loom.assign("a", "fixer", review_required=False)
    assert (reserved.assigned_to, await site.live_keys()) == ("drafter", [])
    async with ordeal.restarting():
        await site.settled("a", "completed")

    assert (site.prompts("a", "drafter"), len(site.prompts("a"))) == ([], 1)
    await ordeal.assert_nothing_is_left()


async def test_a_launch_whose_task_closed_while_its_dispatcher_was_dead_gets_no_prompt(ordeal):
    site = ordeal.site
    ordeal.agent("fixer", WRITE)
    await site.loom.create_key("fixer")
    await site.assign("a")
    ordeal.doom("fixer deliver 1 reserved")
    await ordeal.run_until_killed()

    await site.loom.cancel("a")
    async with ordeal.restarting():
        task = await site.settled("a", "cancelled")

    assert (len(task.launches), site.prompts("a")) == (1, [])
    await ordeal.assert_nothing_is_left()


async def test_a_setup_that_had_finished_is_not_run_again_for_the_session_that_is_adopted(ordeal):
    site = ordeal.site
    ordeal.agent("fixer", WRITE, setup="echo once >> setup.txt")
    await site.loom.create_key("fixer")
    await site.assign("a")
    ordeal.doom("fixer start 0 before-spawn_host", "fixer start 0 acted")

    async with ordeal.restarting():
        task = await site.handed_in("a")

    assert (ordeal.spared, len(task.launches)) == ([], 1)
    assert site.on_branch("a", "setup.txt") == "once"


async def test_an_agent_that_speaks_acp_hears_of_one_session_and_of_each_prompt_once(ordeal):
    site = ordeal.site
    site.scripted_agent([["say", "Hmm"]], [["say", "Working"], ["await cancel"]])
    await site.loom.create_key("fixer")
    await site.assign("a")
    steps = ("start 0", "deliver 1", "deliver 2")
    ordeal.doom(*(f"fixer {step} {moment}" for step in steps for moment in ("reserved", "acted")))

    async with ordeal.restarting():
        await eventually(lambda: not ordeal.spared, site.patience)
        await prompted(site, "fixer", 2)
        await site.loom.cancel("a")
        await site.settled("a", "cancelled")

    heard = site.on_branch("a", "heard.jsonl")
    assert (heard.count('"session/new"'), heard.count('"session/prompt"')) == (1, 2)
    assert site.leftovers() == []
