"""The page follows the workspace by itself."""

from playwright.async_api import expect

from tests.web.scene import Bench, connection, section


def count_loads(page):
    loads = []
    page.on("request", lambda request: request.is_navigation_request() and loads.append(request))
    return loads


async def test_a_plan_drains_across_the_board_with_no_reload(page_as, team):
    page = await page_as("viewer", "/?view=board")
    await expect(page.get_by_text("No tasks yet")).to_be_visible()
    loads, worker = count_loads(page), await team.join("builder")
    steps = [{"id": "one", "title": "Step one"}]
    steps.append({"id": "two", "title": "Step two", "depends_on": ["one"]})

    await team.admin.create_project("Plan", steps)

    await expect(section(page, "Blocked")).to_contain_text("Step two")
    for step in steps:
        await expect(section(page, "Pending")).to_contain_text(step["title"])
        await worker.claim(step["id"], start=True)
        await expect(section(page, "In progress")).to_contain_text(step["title"])
        await worker.complete(step["id"])
        await expect(section(page, "Finished")).to_contain_text(step["title"])
    await expect(page.get_by_role("main").get_by_role("link")).to_have_count(2)
    assert loads == []


async def test_a_gateway_restart_is_marked_and_resumed_with_no_gap(own_stack, sign_in):
    stack = await own_stack("writer")
    await stack.start_process("readers", "auth", "reader", "projector")
    await stack.start("gateway")
    async with stack.team() as team:
        await team.admin.create("Made before", task="before")
        page = await sign_in(stack, team.token, "/?view=board")
        await expect(connection(page)).to_have_text("Live")
        loads, sent = count_loads(page), []
        page.on("request", lambda request: sent.append(request.post_data or ""))

        await stack.kill("gateway")
        await expect(connection(page)).to_have_text("Disconnected")
        await team.admin.claim("before", start=True)
        await team.admin.create("Made meanwhile")
        await stack.start("gateway")

        await expect(section(page, "In progress")).to_contain_text("Made before")
        await expect(section(page, "Pending")).to_contain_text("Made meanwhile")
        await expect(connection(page)).to_have_text("Live")
        assert loads == []
        assert not any("board.cards" in body for body in sent)

        await stack.stop("readers")
        await stack.start_process("readers", "auth", "reader")
        await team.admin.create("Not on the board yet")
        await expect(connection(page)).to_have_text("Catching up")


async def test_a_long_list_draws_few_rows_and_pages_in_finished_tasks(page_as, team):
    finished = [{"id": f"old-{number}", "title": f"Old {number}"} for number in range(260)]
    await team.admin.create_project("Old", finished, task="old")
    await team.admin.cancel("old")
    page = await page_as("viewer", "/?view=list")
    rows = page.get_by_role("list", name="Tasks")
    await expect(page.get_by_text("260 tasks")).to_be_visible()
    assert await rows.get_by_role("link").count() < 50

    await page.wait_for_function(
        """(list) => {
            list.parentElement.scrollTop = list.offsetHeight;
            return list.lastElementChild.ariaPosInSet === "261";
        }""",
        arg=await rows.element_handle(),
    )


async def test_filters_narrow_both_views_and_survive_a_reload(page_as, team):
    await team.admin.create("Fix the café sign", priority="high")
    await team.admin.create("Order cups", priority="high", description="For the cafe.")
    await team.admin.create("Paint the cafe")
    await team.admin.create("Sweep", priority="high")
    page = await page_as("viewer", "/?view=board")
    found = page.get_by_role("main").get_by_role("link")

    await expect(found).to_have_count(4)
    await page.keyboard.type("/cafe")
    await page.get_by_role("combobox", name="Priority").select_option("high")
    await page.get_by_role("link", name="List").click()
    await page.reload()

    await expect(found).to_contain_text(["Fix the café sign", "Order cups"])
    await expect(found).to_have_count(2)
    await page.get_by_label("Search tasks").fill("nothing")
    await expect(page.get_by_text("No task matches")).to_be_visible()


async def test_a_large_graph_is_drawn_around_the_selection(page_as, team):
    steps = [{"title": "Step 0.", "id": "constructor"}]
    steps += [
        {"title": f"Step {number}.", "id": f"step-{number}", "depends_on_indices": [number - 1]}
        for number in range(1, 200)
    ]
    await team.admin.create_project("Chain", steps, task="chain")
    page = await page_as("viewer", "/?view=projects&project=chain")
    graph = section(page, "Dependency graph")

    await expect(page.get_by_text("Showing 60 of 200 tasks")).to_be_visible()
    await expect(page.get_by_text("Critical path: 200 tasks")).to_be_visible()
    await expect(graph).not_to_contain_text("Step 80.")
    await graph.get_by_text("Step 59.").click()
    await expect(graph).to_contain_text("Step 80.")


async def test_a_tall_graph_opens_on_its_critical_path(page_as, team):
    steps = [{"title": "Groundwork", "id": "groundwork"}]
    steps += [{"title": f"Part {number}", "depends_on": ["groundwork"]} for number in range(40)]
    await team.admin.create_project("Fan", steps, task="fan")
    page = await page_as("viewer", "/?view=projects&project=fan")

    await expect(section(page, "Dependency graph").get_by_text("Groundwork")).to_be_in_viewport()


async def test_a_running_sessions_transcript_grows(page_as, team):
    bench = await Bench.open(team, "scribe")
    launch = await bench.session("essay", "Write")
    page = await page_as("viewer", "/?task=essay&tab=transcript")

    await bench.say(launch, [("message", "Once upon ")])
    await expect(section(page, "Transcript")).to_contain_text("Once upon")
    await bench.say(launch, [("message", "a time")], after=1)
    await expect(section(page, "Transcript")).to_contain_text("Once upon a time")
