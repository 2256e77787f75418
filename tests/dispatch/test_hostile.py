"""A task's text is only ever text, an agent's output only output, and no secret gets out."""

import psutil
import pytest

from taskloom import errors, limits
from taskloom.launch import Usage
from tests.dispatch.site import WRITE
from tests.support.github import MockGitHub
from tests.support.repositories import git


async def test_hostile_text_and_awkward_ids_reach_the_prompt_and_the_commit_as_text(site):
    trap = site.folder / "sprung"
    text = f"--output={trap} $(touch {trap}) `touch {trap}`; '\" {{id}} {{0}} {{worktree}} %s ../.."
    ids = ["HEAD", "main", "0" * 40, "a--force", "x" * limits.ID_CHARACTERS]
    site.agent(max_sessions=len(ids), check="true", wrapper=["env", "TREE={worktree}"])
    site.agent("critic", "true", max_sessions=len(ids))
    await site.dispatch()
    fields = {"description": text, "acceptance_criteria": [text], "scope": ["../..", "--all"]}

    for task in ids:
        await site.loom.create(text, task=task, assign_to="fixer", reviewer="critic", **fields)
    await site.assign("last", depends_on=ids, review_required=False)
    await site.settled("last", "completed")

    for task in ids:
        await site.settled(task, "completed")
        assert text in site.prompts(task)[0]
        assert text in site.prompts(task, "critic")[0]
        assert git(site.repository, "log", "-1", "--format=%B", f"taskloom/{task}") == text
        assert site.on_branch("last", f"{task}.txt") == "run 1"
    assert (trap.exists(), site.leftovers()) == (False, [])
    assert git(site.repository, "log", "--format=%s", "main") == "Write README"


@pytest.mark.parametrize("task", ["../a", "-a", "a..b", "a.lock", "a.", "a b", "$(a)", "a\n", "é"])
async def test_an_id_that_could_be_a_path_or_an_option_is_refused(loom, task):
    with pytest.raises(errors.InvalidCommand):
        await loom.create("Do it", task=task)


@pytest.mark.parametrize(("status", "ending"), [(0, "completed"), (1, "failed")])
async def test_binary_output_and_endless_lines_hold_up_nothing(site, status, ending):
    noise = r"head -c 600000 /dev/urandom; printf %0600000d 0; printf '\0\377\033[2J'"
    site.agent(script=f"{noise}; exit {status}", check=noise)
    await site.dispatch()
    await site.assign("a", review_required=False)

    await site.settled("a", ending)

    page = await site.loom.list_transcript("a")
    assert not {"\0", "\x1b"} & set("".join(entry.text for entry in page.entries))
    assert site.leftovers() == []


async def test_usage_that_no_report_could_carry_holds_up_no_cleanup(site):
    spend = {"used": 1, "size": 1, "cost": {"amount": -5, "currency": "USD"}}
    answer = {"result": {"stopReason": "end_turn", "usage": {"inputTokens": 2**60}}}
    first_turn = [["say", "Hmm"], ["update", "usage_update", spend], ["answer", answer]]
    site.scripted_agent(first_turn, [["say", "Hmm"], ["await cancel"]])
    await site.dispatch()
    await site.assign("a")

    task = await site.until("a", lambda task: task.dispatch.usage.input_tokens)
    await site.loom.cancel("a")
    await site.settled("a", "cancelled")

    assert (task.dispatch.usage, site.leftovers()) == (Usage(limits.SESSION_TOKENS, 0, 0), [])


async def test_secrets_that_an_agent_prints_are_in_no_event_log_transcript_or_command_line(site):
    with MockGitHub.serving(site.folder / "github", site.repository) as github:
        ask = f"echo url={github.url}/acme/widgets.git | git credential fill"
        show = f'{{ env; {ask}; }} | tee "$SEEN/shown"'
        site.agent(script=f"{show}; {WRITE}", check=ask, github=github.profile_table)
        dispatcher = await site.dispatch()
        await site.assign("a")
        task = await site.handed_in("a")
        command_lines = [
            process.info["cmdline"]
            for process in psutil.process_iter(["cwd", "cmdline"])
            if (process.info["cwd"] or "").startswith(str(site.folder))
        ]
        await site.loom.approve("a")
        await site.settled("a", "completed")

    shown = (site.seen / "shown").read_text()
    values = dict(line.partition("=")[::2] for line in shown.splitlines())
    assert values["password"] in github.grants
    assert site.env["TASKLOOM_TOKEN"] not in shown
    public = [task, await site.loom.list_events(), await site.loom.list_transcript("a")]
    everything = f"{public} {command_lines} {dispatcher.log.path.read_text()}"
    assert "password=" in everything
    secrets = (values["password"], values["TASKLOOM_TOKEN"], site.env["TASKLOOM_TOKEN"])
    assert [secret for secret in secrets if secret in everything] == []
