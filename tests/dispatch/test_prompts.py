"""What a real session is told, and what it finds in its worktree."""

from tests.dispatch.site import HANG, WRITE


async def test_the_first_prompt_has_the_criteria_notes_failures_summaries_and_conflict(site):
    loom = site.loom
    site.agent("writer", 'echo "$TASKLOOM_TASK" > same.txt; echo "Summary of $TASKLOOM_TASK"')
    site.agent(script='[ "$RUN" = 2 ] || { echo Out of ideas; exit 1; }; cp same.txt "$SEEN"')
    await site.dispatch()
    await site.assign("c", "writer", review_required=False)
    await site.assign("b", "writer", review_required=False)
    await site.assign("a", depends_on=["b", "c"], acceptance_criteria=["It is fast"])
    await site.settled("a", "failed")
    await loom.note("a", "Mind the gap")

    await loom.retry("a", keep_assignment=True)
    await site.handed_in("a", runs=2)

    expected = ["Do a", "It is fast", "Mind the gap", "Out of ideas", "Summary of b"]
    expected += ["Summary of c", "A conflict to resolve", "same.txt"]
    assert [words for words in expected if words not in site.prompts("a")[1]] == []
    assert "<<<<<<<" in (site.seen / "same.txt").read_text()


async def test_a_reviewer_is_shown_the_diff_the_checks_output_and_the_cost(site):
    site.agent(check="echo 12 tests passed")
    site.agent("critic", "true")
    await site.dispatch()
    await site.assign("a", reviewer="critic")

    await site.settled("a", "completed")

    [prompt] = site.prompts("a", "critic")
    assert [words for words in ("+run 1", "12 tests passed", "$0.00") if words not in prompt] == []


async def test_a_session_that_waited_for_a_new_dependency_finds_its_work_beside_its_own(site):
    site.agent(script=f'[ "$TASKLOOM_TASK$RUN" != a1 ] || {{ {HANG}; }}; {WRITE}')
    await site.dispatch()
    await site.assign("a")
    await site.hanging("a")
    await site.assign("b", review_required=False)

    await site.loom.depend("a", ["b"])
    task = await site.handed_in("a", runs=2)

    assert (len(task.launches), len(site.prompts("a"))) == (1, 2)
    assert [site.on_branch("a", name) for name in ("draft.txt", "b.txt")] == ["draft", "run 1"]


async def test_a_running_session_is_given_the_work_of_a_dependency_that_was_met_already(site):
    site.agent(script=f'[ "$TASKLOOM_TASK$RUN" != a1 ] || {{ {HANG}; }}; {WRITE}')
    site.agent("writer")
    await site.dispatch()
    await site.assign("a")
    await site.assign("b", "writer", review_required=False)
    await site.hanging("a")
    await site.settled("b", "completed")

    await site.loom.depend("a", ["b"])
    task = await site.handed_in("a", runs=2)

    assert (len(task.launches), task.attempt) == (1, 1)
    assert [site.on_branch("a", name) for name in ("draft.txt", "b.txt")] == ["draft", "run 1"]


async def test_a_dependency_that_is_added_during_setup_is_merged_before_the_first_prompt(site):
    site.agent("writer")
    site.agent(setup='touch "$SEEN/hanging-a"; until [ -e "$SEEN/go" ]; do sleep 0.05; done')
    await site.dispatch()
    await site.assign("a")
    await site.hanging("a")
    await site.assign("b", "writer", review_required=False)
    await site.loom.depend("a", ["b"])
    await site.settled("b", "completed")

    (site.seen / "go").touch()
    await site.handed_in("a")

    assert (site.on_branch("a", "b.txt"), len(site.prompts("a"))) == ("run 1", 1)
