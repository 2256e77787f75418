"""Tasks that go well, through a real dispatcher and the `process` runtime."""

import json

import nats

from taskloom import subjects
from tests.support import eventually
from tests.support.repositories import git


async def test_rejected_work_is_fixed_in_the_same_session_and_its_dependent_builds_on_it(site):
    loom = site.loom
    site.agent(check="test -f README")
    await site.dispatch()
    await site.assign("schema", description="Add the tables")
    await site.assign("api", depends_on=["schema"])

    first = await site.handed_in("schema")
    assert (first.summary, first.handover.check.state) == ("did schema", "passed")
    await loom.reject("schema", "Add an index")
    second = await site.handed_in("schema", runs=2)
    await loom.approve("schema")
    api = await site.handed_in("api")
    await loom.approve("api")
    await site.settled("schema", "completed")
    await site.settled("api", "completed")

    opening, feedback = site.prompts("schema")
    assert "Add the tables" in opening
    assert (opening.count("Add an index"), feedback.count("Add an index")) == (0, 1)
    assert second.session_id == first.session_id == first.launches[0].id
    assert git(site.repository, "show", f"{api.handover.commit}:schema.txt") == "run 1\nrun 2"
    assert "did schema" in site.prompts("api")[0]
    assert site.leftovers() == []
    assert not (site.repository / "schema.txt").exists()
    assert await site.live_keys() == []
    [agent] = await loom.list_agents()
    assert (agent.online, agent.sessions, agent.running, agent.success_rate) == (True, 2, 0, 1)


async def test_a_failing_check_sends_work_back_and_a_passing_one_completes_it(site):
    site.agent(check="grep 'run 2' a.txt || { echo too early; exit 1; }")
    await site.dispatch()
    await site.assign("a", review_required=False)

    task = await site.settled("a", "completed")

    assert ["too early" in prompt for prompt in site.prompts("a")] == [False, True]
    assert task.dispatch.failed_checks == 1


async def test_an_agent_reviews_the_recorded_commit_in_a_session_of_its_own(site):
    site.agent()
    site.agent("critic", "grep -q 'run 2' a.txt || { echo Once more; exit 1; }")
    await site.dispatch()
    await site.assign("a", reviewer="critic")

    task = await site.settled("a", "completed")

    assert (task.approved_by, task.dispatch.review_rounds) == ("critic", 1)
    assert "Once more" in site.prompts("a")[1]
    assert "+run 1" in site.prompts("a", "critic")[0]
    assert site.leftovers() == []


async def test_a_session_that_asks_frees_its_slot_and_resumes_with_the_answer(site):
    loom = site.loom
    asks = '[ "$TASKLOOM_TASK$RUN" != a1 ] || "$LOOM" block a "Which colour?"'
    site.agent(script=f"{asks}; echo done", max_sessions=1)
    await site.dispatch()
    await site.assign("a")
    blocked = await site.until("a", lambda task: task.hold == "Which colour?")
    await site.assign("b", review_required=False)
    await site.settled("b", "completed")

    await loom.note("a", "Blue")
    await loom.unblock("a")
    resumed = await site.handed_in("a", runs=2)

    assert (resumed.session_id, resumed.attempt) == (blocked.session_id, 2)
    assert ["Blue" in prompt for prompt in site.prompts("a")] == [False, True]


async def test_a_project_assigned_before_any_dispatcher_runs_is_shared_by_two(site):
    loom = site.loom
    await loom.create_key("fixer")
    parts = [{"id": f"part-{number}", "title": "A part"} for number in range(4)]
    whole = {"id": "whole", "title": "Join them", "depends_on_indices": [0, 1, 2, 3]}
    await loom.create_project("A plan", [*parts, whole], task="plan")
    await loom.assign("plan", "fixer", review_required=False)
    site.agent(max_sessions=2)
    await site.dispatch()
    await site.dispatch("other-home")

    await loom.wait("plan", "completed")

    assert [len(site.prompts(task["id"])) for task in [*parts, whole]] == [1] * 5
    assert [site.on_branch("whole", f"{part['id']}.txt") for part in parts] == ["run 1"] * 4


async def test_a_transcript_streams_and_stays_readable_after_its_session(site, team):
    site.agent(script='echo "my key is $TASKLOOM_TOKEN"')
    await site.dispatch()
    viewer = await nats.connect(team.nats_url, token=await team.token_for("eve", "viewer"))
    streamed = []

    async def hear(message):
        streamed.extend(entry["text"] for entry in json.loads(message.data))

    await viewer.subscribe(subjects.transcript(team.workspace), cb=hear)
    await viewer.flush()
    await site.assign("a", review_required=False)
    await site.settled("a", "completed")
    page = await site.loom.list_transcript("a")
    await eventually(lambda: len(streamed) == len(page.entries))
    await viewer.close()

    assert streamed == [entry.text for entry in page.entries]
    assert [entry.kind for entry in page.entries[:2]] == ["prompt", "output"]
    assert (page.entries[1].text, page.live) == ("my key is [secret]\n", False)
    assert (await site.loom.list_transcript("a", after=1, limit=1)).entries == page.entries[1:2]
