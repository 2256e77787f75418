"""An agent that speaks ACP, and so claims and reports by itself."""

from taskloom.launch import Usage


def loom(*arguments):
    code = f"import os, subprocess; subprocess.run([os.environ['LOOM'], *{arguments}], stdout=2)"
    return ["python", code]


async def prompts(site, task):
    page = await site.loom.list_transcript(task)
    return [entry.text for entry in page.entries if entry.kind == "prompt"]


async def test_it_asks_is_reminded_and_gets_its_feedback_once_while_its_cost_adds_up(site):
    spend = {"used": 10, "size": 100, "cost": {"amount": 0.25, "currency": "USD"}}
    fetch = {"kind": "fetch", "title": "Fetch the manual"}
    site.scripted_agent(
        [loom("claim", "a"), ["permit", fetch], ["update", "usage_update", spend]],
        [["say", "Sorry"], loom("complete", "a")],
        [["say", "Fixing"], loom("note", "a", "Fixed"), loom("complete", "a")],
    )
    await site.dispatch()
    await site.loom.create_project("A plan", [{"id": "a", "title": "Do it"}], task="plan")
    await site.loom.assign("plan", "fixer")

    asking = await site.until("a", lambda task: task.dispatch.alert)
    await site.loom.answer_permission("a", allow=True)
    await site.loom.wait("a", "in_review")
    await site.loom.reject("a", "Add an index")
    await site.loom.wait("a", "in_review")
    await site.loom.approve("a")
    task = await site.settled("a", "completed")

    first, reminder, feedback = await prompts(site, "a")
    assert "Fetch the manual" in asking.dispatch.alert.message
    assert ("claim_task" in first, "without reporting" in reminder) == (True, True)
    assert (feedback.count("Add an index"), "claim_task" in feedback) == (1, False)
    assert len(task.launches) == 1
    assert (
        (await site.loom.project_status("plan")).usage == task.dispatch.usage == Usage(0, 0, 0.25)
    )
    assert site.leftovers() == []


async def test_one_that_never_reports_fails_its_task_after_one_reminder(site):
    site.scripted_agent([loom("claim", "a"), ["say", "Hmm"]], [["say", "Hmm"]])
    await site.dispatch()
    await site.assign("a")

    await site.settled("a", "failed")

    assert len(await prompts(site, "a")) == 2
    assert "without reporting" in (await site.loom.list_notes("a")).notes[-1].text
