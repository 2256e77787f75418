"""Real Chromium on the real gateway. `make install` builds the page that it gets."""

from contextlib import AsyncExitStack

import pytest
from playwright.async_api import expect

from tests.support.browser import chromium, sign_in_link
from tests.support.waiting import PATIENCE_SECONDS

WIDE = {"width": 1360, "height": 860}


@pytest.fixture(scope="package")
async def browser():
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    async with chromium() as running:
        yield running


@pytest.fixture
async def visit(browser):
    """`await visit(url)` is a page in a browser of its own, with Playwright's context options.

    An uncaught error or a breach of the content security policy fails the test.
    """
    faults = []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    async with AsyncExitStack() as contexts:

        async def open_page(url, **options):
            context = await browser.new_context(**{"viewport": WIDE, **options})
            page = await (await contexts.enter_async_context(context)).new_page()
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("console", note_breach)
            await page.goto(url)
            return page

        yield open_page
    assert faults == []


@pytest.fixture
def sign_in(visit):
    """`await sign_in(stack, token)`, for a stack of the test's own."""

    async def signed_in(stack, token, path="/", **options):
        return await visit(await sign_in_link(stack.url, token, path), **options)

    return signed_in


@pytest.fixture
def page_as(sign_in, stack, team):
    """`await page_as("viewer", "/?view=list")` signs in a person of the team with that role."""

    async def signed_in(role, path="/", actor=None, **options):
        token = await team.token_for(actor or f"the-{role}", role, human=True)
        return await sign_in(stack, token, path, **options)

    return signed_in


@pytest.fixture
async def page(sign_in, stack, team):
    """The team's admin, on the first view."""
    return await sign_in(stack, team.token)
