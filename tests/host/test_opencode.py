"""A real third-party agent in a host. Only its model is a mock."""

from taskloom import Status
from taskloom_services.dispatcher.host.facts import State
from taskloom_services.dispatcher.profiles import Profile
from tests.host.hosting import take_turn, transcript, turn_end, until
from tests.support.model import Call


async def test_opencode_claims_edits_asks_and_takes_a_second_prompt_after_loading(
    hosts, opencode, team
):
    await team.admin.create("Greet")
    greeting = hosts.worktree / "greeting.txt"
    plans = {
        "Write a greeting": [
            Call("taskloom_claim_task", task_id="T-1", start=True),
            Call("write", filePath=str(greeting), content="Hello\n"),
            Call("bash", command="touch listed", description="Listed"),
            Call("bash", command="touch a && touch chained", description="Chained"),
        ],
        "Make it warmer": [
            Call("edit", filePath=str(greeting), oldString="Hello", newString="Hello, dear"),
            Call("taskloom_complete_task", task_id="T-1", summary="Greeted"),
        ],
    }
    opencode.model.plan = lambda conversation: plans[conversation.prompts[-1]]
    profile = Profile(**opencode.profile, permissions={"commands": ["touch"]})
    host = await hosts.create(
        profile.command_line(hosts.worktree),
        environment=profile.session_environment(),
        policy=profile.permissions.policy,
        url=team.env["TASKLOOM_URL"],
        token=await team.token_for("fixer"),
    )
    assert (await host.started()).state is State.IDLE, host.status().reason

    await host.prompt("d1", "Write a greeting")
    [request] = (await until(host, lambda now: now.permissions or now.last_turn)).permissions
    assert request.text.startswith("execute: touch a && touch chained")
    await host.answer(request.id, allow=False)
    await turn_end(host, "d1")
    assert sorted(each.name for each in hosts.worktree.iterdir()) == ["greeting.txt", "listed"]

    assert await host.suspend()
    await take_turn(host, "d2", "Make it warmer")

    assert greeting.read_text() == "Hello, dear\n"
    assert (await team.admin.get("T-1")).status is Status.COMPLETED
    assert opencode.model.seen[-1].prompts == list(plans)
    assert transcript(host, "tool").count("execute: touch listed") == 2
    assert host.status().usage.total_tokens > 0
    assert host.status().usage.cost > 0
