"""What people do from the page."""

import pytest
from playwright.async_api import expect

from taskloom.errors import DependencyCycle
from tests.dispatch.site import Site
from tests.support import eventually
from tests.web.scene import Bench, button, connection, dialog, fail, furnish, panel, section


async def test_a_sessions_work_is_rejected_then_approved(page, team, tmp_path):
    async with Site.open(team, tmp_path) as site:
        site.agent(check="echo all green")
        await site.dispatch()
        await site.assign("greeting")
        await site.handed_in("greeting")

        await button(section(page, "Reviews"), "Review").click()
        await expect(section(page, "Changed files")).to_contain_text("+run 1")
        await expect(section(page, "Check")).to_contain_text("all green")
        await button(panel(page), "Reject").click()
        await page.get_by_label("Feedback").fill("Say it twice.")
        await button(dialog(page), "Send back").click()

        await expect(section(page, "Changed files")).to_contain_text("+run 2")
        await site.handed_in("greeting", runs=2)
        await expect(section(page, "Check")).to_contain_text("Passed")
        assert "Say it twice." in site.prompts("greeting")[1]
        await page.get_by_role("link", name="Transcript").click()
        await expect(section(page, "Transcript")).to_contain_text("did greeting")
        await button(panel(page), "Approve").click()

        await expect(page.get_by_text("Nothing needs you")).to_be_visible()
        assert (await site.settled("greeting", "completed")).approved_by == "admin"


async def test_a_stuck_task_is_freed_by_a_retry_or_by_dropping_the_edge(page, team, loom):
    await loom.create("Migrate", task="migrate")
    await loom.create("Deploy", task="deploy", depends_on=["migrate"])
    await loom.create("Announce", task="announce", depends_on=["migrate"])
    await fail(await team.join("builder"), "migrate")
    stuck = section(page, "Stuck")

    await button(
        stuck.get_by_role("listitem").filter(has_text="Announce"), "Drop dependency"
    ).click()
    await expect(stuck).not_to_contain_text("Announce")
    await button(stuck, "Retry migrate").click()

    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert {task.id for task in (await loom.list(ready=True)).tasks} == {"migrate", "announce"}


async def test_a_question_a_permission_and_a_delivery_are_settled_in_place(page, team, loom):
    await loom.create("Choose", task="choose")
    await loom.block("choose", "Which database?")
    bench = await Bench.open(team, "scribe")
    await bench.ask(await bench.session("asking", "Ship"), "Run `make deploy`")
    await bench.session("unsure", "Tidy", accepted=False)

    await button(section(page, "Permission requests"), "Allow").click()
    await button(section(page, "Uncertain deliveries"), "Send again").click()
    await button(section(page, "Questions and holds"), "Answer").click()
    await dialog(page).get_by_label("Answer").fill("Postgres.")
    await page.keyboard.press("Control+Enter")

    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert (await loom.list_notes("choose")).notes[-1].text == "Postgres."
    assert (await loom.get("asking")).launches[0].permissions[0].allowed


async def test_the_loser_of_two_racing_edits_is_told_and_keeps_its_text(page_as, loom):
    await loom.create("Draft", task="draft")
    winner = await page_as("manager", "/?task=draft", actor="first")
    loser = await page_as("manager", "/?task=draft", actor="second")
    for page in (winner, loser):
        await button(page, "Edit").click()
    await dialog(winner).get_by_label("Title").fill("The winner's title")
    await dialog(loser).get_by_label("Description").fill("The loser's words")

    await button(winner, "Save").click()
    await expect(panel(loser)).to_contain_text("The winner's title")
    await button(loser, "Save").click()

    await expect(loser.get_by_role("alert")).to_contain_text("Their title: The winner's title")
    await expect(dialog(loser).get_by_label("Description")).to_have_value("The loser's words")
    assert (await loom.get("draft")).description == ""
    await button(loser, "Save anyway").click()
    await expect(panel(winner)).to_contain_text("The loser's words")
    assert (await loom.get("draft")).title == "The winner's title"


async def test_cancelling_first_shows_what_it_would_strand(page_as, loom):
    await loom.create("Migrate", task="migrate")
    await loom.create("Deploy", depends_on=["migrate"])
    await loom.create("Tidy up", depends_on=["migrate"], until="settled")
    page = await page_as("manager", "/?task=migrate")

    await button(page, "More actions").click()
    await button(page, "Cancel task").click()

    await expect(section(page, "Would be stranded").get_by_role("listitem")).to_contain_text(
        ["Deploy"]
    )
    await expect(section(page, "Would become ready")).to_contain_text("Tidy up")
    assert (await loom.get("migrate")).status == "pending"
    await button(dialog(page), "Cancel task").click()
    await expect(section(page, "Stuck")).to_contain_text("Deploy")


async def test_a_task_is_reopened_and_put_on_hold(page_as, loom):
    await loom.create("Migrate", task="migrate")
    await loom.claim("migrate", start=True)
    await loom.complete("migrate")
    page = await page_as("manager", "/?task=migrate")

    await button(page, "Reopen").click()
    await button(page, "More actions").click()
    await button(page, "Put on hold").click()
    await dialog(page).get_by_label("Reason").fill("Wait for the backup.")
    await button(dialog(page), "Put on hold").click()

    await expect(section(page, "Questions and holds")).to_contain_text("Wait for the backup.")


async def test_a_task_is_created_linked_and_assigned_from_the_keyboard(page, team, loom):
    await team.join("builder")
    await loom.create("Design the schema", task="schema")
    await expect(connection(page)).to_have_text("Live")

    await page.keyboard.press("c")
    await dialog(page).get_by_label("Title").fill("Write the API")
    await page.keyboard.press("Enter")
    await button(page, "Add dependency").press("Enter")
    await page.get_by_role("combobox", name="Find a task").fill("schema")
    await page.keyboard.press("Enter")
    await expect(section(page, "Why it is waiting")).to_contain_text("Design the schema")
    await page.keyboard.press("Control+k")
    await dialog(page).get_by_role("combobox").fill("assign")
    await expect(page.get_by_role("option")).to_have_text("Assign: T-1")
    await page.keyboard.press("Enter")
    await dialog(page).get_by_label("Assignee").select_option("builder")
    await page.keyboard.press("Control+Enter")

    await expect(section(page, "Details")).to_contain_text("builder")
    task = await loom.get("T-1")
    assert (task.depends_on, task.assigned_to) == (["schema"], "builder")


async def test_a_person_claims_notes_and_completes_a_task(page_as, loom):
    await loom.create("Sign the lease", task="lease")
    page = await page_as("worker", "/?view=list")
    await expect(page.get_by_text("Sign the lease")).to_be_visible()

    await page.keyboard.press("j")
    await button(page, "Claim").click()
    await page.get_by_label("New note").fill("On my **way**.")
    await button(page, "Add note").click()
    await expect(section(page, "Notes").locator("strong")).to_have_text("way")
    await button(page, "Complete").click()
    await dialog(page).get_by_label("Deliverables").fill("lease.pdf")
    await button(dialog(page), "Complete").click()

    await expect(section(page, "Deliverables")).to_contain_text("lease.pdf")
    await page.keyboard.press("Escape")
    await expect(panel(page)).to_have_count(0)


async def test_an_overdue_claim_is_released_and_a_failing_launch_tried_again(page, team, loom):
    await loom.create("Slow", task="slow", timeout_minutes=0.001)
    await (await team.join("builder")).claim("slow", start=True)
    await loom.configure(retry_backoff_seconds=0)
    bench = await Bench.open(team, "scribe")
    await bench.fail_to_launch("broken", "No such program.")

    await expect(section(page, "Failing launches")).to_contain_text("No such program.")
    await button(page, "Launch again").click()
    await button(section(page, "Overdue"), "Release").click()
    await button(dialog(page), "Release").click()

    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert (await loom.get("slow")).status == "pending"


async def test_a_refusal_is_shown_in_the_servers_words(page_as, loom):
    await loom.create("Egg", task="egg")
    await loom.create("Hen", depends_on=["egg"])
    page = await page_as("manager", "/?task=egg")

    await button(page, "Add dependency").click()
    await dialog(page).get_by_role("option", name="Hen").click()

    with pytest.raises(DependencyCycle) as refusal:
        await loom.depend("egg", ["T-1"])
    await expect(page.get_by_role("log")).to_contain_text(refusal.value.message)


async def test_an_agent_is_paused_and_resumed(page_as, team, loom):
    await Bench.open(team, "scribe")
    page = await page_as("manager", "/?view=agents")

    await button(page, "Pause").click()
    await expect(page.get_by_role("article", name="scribe")).to_contain_text("Paused")
    await page.keyboard.type("gn")
    await button(section(page, "Paused"), "Resume").click()

    async def resumed():
        return (await loom.list_agents())[0].paused is None

    await eventually(resumed)


async def test_only_the_actions_of_ones_role_are_offered(page_as, team):
    await furnish(team)
    offers = {"manager": ["Assign", "Claim", "Add dependency", "Add note"]}
    offers |= {"worker": ["Claim", "Add note"], "viewer": []}
    for role, offered in offers.items():
        page = await page_as(role, "/?task=ready")
        await expect(section(page, "Why it is waiting")).to_be_visible()
        labelled = panel(page).get_by_role("button").filter(has=page.locator("span"))
        await expect(labelled).to_have_text(offered)
    await expect(section(page, "Failed")).to_be_visible()
    await expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    await expect(panel(page).get_by_role("button")).to_have_accessible_name("Close the task")
