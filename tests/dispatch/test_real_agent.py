"""A real third-party agent, from assignment to approval. Only its model is a mock."""

import tomlkit

from taskloom_services.dispatcher.host.facts import State
from taskloom_services.dispatcher.host.handle import Host
from tests.support import eventually
from tests.support.model import Call

FEEDBACK = "Make it warmer"


def plan(conversation):
    prompt = conversation.prompts[-1]
    if FEEDBACK in prompt:
        return [
            Call("edit", filePath="greeting.txt", oldString="Hello", newString="Hello, dear"),
            Call("taskloom_complete_task", task_id="greet", summary="Warmed it"),
        ]
    if "Do card" in prompt:
        return [
            Call("taskloom_claim_task", task_id="card"),
            Call("bash", command="cp greeting.txt card.txt", description="Copy"),
            Call("taskloom_complete_task", task_id="card", summary="Made the card"),
        ]
    return [
        Call("taskloom_claim_task", task_id="greet"),
        Call("write", filePath="greeting.txt", content="Hello\n"),
        Call("taskloom_complete_task", task_id="greet", summary="Greeted"),
    ]


async def submitted(site, task, summary):
    await site.until(task, lambda now: now.summary == summary)
    return await site.handed_in(task, runs=0)


async def test_opencode_fixes_rejected_work_in_its_session_and_its_dependent_gets_the_edit(
    site, opencode
):
    loom, opencode.model.plan = site.loom, plan
    site.patience *= 3  # One wait covers opencode's start, which is slow on a busy machine.
    profile = opencode.profile | {"permissions": {"commands": ["cp"]}}
    site.config.write_text(tomlkit.dumps({"agents": {"fixer": profile}}))
    await site.dispatch()
    await site.assign("greet")
    await site.assign("card", depends_on=["greet"])

    first = await submitted(site, "greet", "Greeted")
    [host] = Host.find_all(next(site.home.glob("dispatchers/*/hosts")))
    await eventually(lambda: host.status().state is State.SUSPENDED)
    await loom.reject("greet", FEEDBACK)
    second = await submitted(site, "greet", "Warmed it")
    opening, feedback = opencode.model.seen[-1].prompts
    await loom.approve("greet")
    await submitted(site, "card", "Made the card")
    await loom.approve("card")
    greet = await site.settled("greet", "completed")
    await site.settled("card", "completed")

    assert (opening.count(FEEDBACK), feedback.count(FEEDBACK)) == (0, 1)
    assert max(len(each.prompts) for each in opencode.model.seen) == 2
    assert (second.session_id, second.attempt, second.runtime) == (first.session_id, 1, "acp")
    assert site.on_branch("card", "card.txt") == "Hello, dear"
    assert greet.dispatch.usage.cost > 0
    assert site.leftovers() == []
