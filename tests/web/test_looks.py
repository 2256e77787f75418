"""Every view is accessible, and no text can break it."""

import pytest
from playwright.async_api import expect

from tests.support.browser import serious_violations
from tests.web.scene import button, dialog, furnish, panel, section

PHONE = {"width": 390, "height": 800}

#: Each view's address, and something that it shows once it has loaded.
VIEWS = {
    "/": "text=Retry failed",
    "/?view=board": "[aria-label='Failed tasks'] a",
    "/?view=list": "[aria-label=Tasks] a",
    "/?view=projects": "[aria-label=Open] a",
    "/?view=projects&project=project": "[aria-label='Dependency graph'] a",
    "/?view=projects&project=project&show=timeline": "[aria-label=Timeline] a",
    "/?view=agents": "article",
    "/?view=charts": "[aria-label=Throughput]",
    "/?view=list&task=review": "[aria-label=Notes] article",
    "/?view=list&task=review&tab=review": "[aria-label=Summary]",
    "/?view=list&task=review&tab=history": "[aria-label='Attempt 1']",
    "/?view=list&task=asking&tab=transcript": "[aria-label=Transcript] pre",
}

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
HOSTILE = (
    f"{MARKUP} \u202eשלם עלם مرحب {'W' * 3000}\n\n"
    "[click](javascript:alert(3)) [data](data:text/html,x) [near](/auth/session) "
    "![pixel](https://example.com/pixel.png) [safe](https://example.com/)\n\n"
    f"| a | b |\n|--:|:-:|\n| {'x' * 500} | y |"
)

#: The board, the graph, the timeline and the filters are the ones that are meant to scroll.
TOO_WIDE = """[...document.querySelectorAll("html, main, aside, dialog, .scroll, .card")]
    .filter((box) => !box.matches(".graph, [aria-label=Timeline]"))
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.outerHTML.slice(0, 120))"""


async def show(page, address):
    await page.evaluate(
        "(to) => { history.pushState(null, '', to); dispatchEvent(new Event('popstate')) }", address
    )
    await expect(page.locator(VIEWS[address]).first).to_be_attached()


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_axe_finds_nothing_serious_in_any_view(page_as, visit, stack, team, scheme):
    looks = {"color_scheme": scheme, "reduced_motion": "reduce"}
    stranger = await visit(stack.url, **looks)
    await expect(button(stranger, "Sign in")).to_be_visible()
    found = {"sign-in": await serious_violations(stranger)}
    page = await page_as("manager", **looks)
    await expect(page.get_by_text("No tasks yet")).to_be_visible()
    found["empty"] = await serious_violations(page)

    await furnish(team)
    for address in VIEWS:
        await show(page, address)
        found[address] = await serious_violations(page)
    for keys in ("c", "Control+k", "?"):
        await page.keyboard.press(keys)
        await expect(dialog(page)).to_be_visible()
        found[keys] = await serious_violations(page)
        await page.keyboard.press("Escape")
        await expect(dialog(page)).to_have_count(0)

    assert {view: faults for view, faults in found.items() if faults} == {}


async def test_hostile_text_shows_as_text_and_breaks_no_layout(page, team):
    await furnish(team, HOSTILE)

    for viewport in (page.viewport_size, PHONE):
        await page.set_viewport_size(viewport)
        for address in VIEWS:
            await show(page, address)
            assert await page.evaluate(TOO_WIDE) == [], address
            await expect(page.locator(":is(main, aside) :is(img, script)")).to_have_count(0)

    await show(page, "/")
    await expect(section(page, "Permission requests")).to_contain_text("<U+202E>")
    await show(page, "/?view=list&task=review")
    await expect(panel(page).get_by_role("heading").first).to_contain_text(MARKUP)
    description = section(page, "Description")
    await expect(description).to_contain_text(MARKUP)
    await expect(description).to_contain_text("[click](javascript:alert(3))")
    await expect(description.get_by_role("link")).to_have_text(["pixel", "safe"])
