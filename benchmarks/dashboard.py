"""The dashboard in Chromium, on `taskloom up` with many tasks. Times end at a painted frame."""

import asyncio
import itertools
import time
from pathlib import Path

from playwright.async_api import Browser, Page

from benchmarks.percentiles import p50_and_p99
from benchmarks.servers import taskloom_up
from benchmarks.waiting import board_catches_up, on_schedule
from taskloom import Client, Priority
from tests.support.browser import chromium, sign_in_link

OPEN_TASKS, CLOSED_TASKS = 10_000, 100_000
CALLERS = 256
LOADS, CHANGES = 7, 30
EVENTS_A_SECOND, STORM_SECONDS = 1_000, 10

_PROBES = Path(__file__).with_name("dashboard_probes.js")
_ROW = ".task-line"
_VIEWS = {"Needs you": ("/", "main section h2"), "list": ("/?view=list", _ROW)}
_EVENTS_A_TASK = 3
_BEATS_A_SECOND = 20


async def dashboard() -> None:
    print(f"dashboard: p50 and p99 in ms, {OPEN_TASKS:,} open and {CLOSED_TASKS:,} closed tasks")
    async with taskloom_up() as home, chromium() as browser:
        url, token = home.connection["url"], home.connection["token"]
        async with Client.connect(url, token) as loom:
            await _fill(loom)
            for name, (path, content) in _VIEWS.items():
                links = [await sign_in_link(url, token, path) for _ in range(LOADS)]
                _report(f"{name} usable", [await _load(browser, each, content) for each in links])
            page = await _visit(browser, await sign_in_link(url, token, "/?view=list"))
            await page.wait_for_selector(_ROW)
            await _filters(page)
            _report("commit on screen", [await _commit(page, loom) for _ in range(CHANGES)])
            await _under_storm(page, loom)


def _report(label: str, milliseconds: list[float]) -> None:
    print(f"  {label:<40}{p50_and_p99(milliseconds)}", flush=True)


async def _fill(loom: Client) -> None:
    numbers = iter(range(CLOSED_TASKS + OPEN_TASKS))
    priorities = list(Priority)

    async def add() -> None:
        for number in numbers:
            task = await loom.create(
                f"Make part {number} of the checkout faster",
                description="It takes too long on a phone. " * 10,
                priority=priorities[number % len(priorities)],
                tags=[f"area-{number % 30}"],
            )
            if number < CLOSED_TASKS or number % 50 == 0:
                await loom.claim(task.id, start=True)
                await (loom.complete if number < CLOSED_TASKS else loom.submit)(task.id)

    await asyncio.gather(*(add() for _ in range(CALLERS)))
    await board_catches_up(loom)


async def _visit(browser: Browser, link: str) -> Page:
    """In a new profile, so with nothing cached."""
    page = await browser.new_page(viewport={"width": 1440, "height": 900})
    await page.add_init_script(path=_PROBES)
    await page.goto(link, wait_until="commit")
    return page


async def _load(browser: Browser, link: str, content: str) -> float:
    async with await _visit(browser, link) as page:
        return await page.evaluate("selector => probes.sinceNavigation(selector)", content)


async def _filters(page: Page) -> None:
    for label, values in (
        ("Priority", ["high", "low", ""]),
        ("Search tasks", ["area-1", "77", ""]),
    ):
        choices = itertools.islice(itertools.cycle(values), CHANGES)
        probe = "([label, value]) => probes.filter(label, value)"
        _report(f"filter: {label}", [await page.evaluate(probe, [label, each]) for each in choices])


async def _commit(page: Page, loom: Client) -> float:
    """From before the command is sent."""
    task = await page.locator(f"{_ROW} .task-id").first.inner_text()
    title = f"Renamed at {time.time_ns()}"
    await page.evaluate("title => probes.expectText(title)", title)
    sent_at = time.time()
    await loom.update(task, title=title)
    return await page.evaluate("probes.textSeenAt") - sent_at * 1000


async def _under_storm(page: Page, loom: Client) -> None:
    first, began = (await loom.info()).seq, time.monotonic()
    await page.evaluate("probes.recordFrames()")
    storm, commits = asyncio.create_task(_storm(loom)), []
    while not storm.done():
        commits.append(await _commit(page, loom))
    await storm
    rate = ((await loom.info()).seq - first) / (time.monotonic() - began)
    print(f"  under {rate:,.0f} events a second:")
    _report("  commit on screen", commits)
    _report("  from one frame to the next", await page.evaluate("probes.frameGaps"))


async def _storm(loom: Client) -> None:
    async def whole_life() -> None:
        task = await loom.create("Part of the storm")
        await loom.claim(task.id, start=True)
        await loom.complete(task.id)

    async with asyncio.TaskGroup() as lives:
        async for _beat in on_schedule(range(STORM_SECONDS * _BEATS_A_SECOND), _BEATS_A_SECOND):
            for _ in range(round(EVENTS_A_SECOND / _EVENTS_A_TASK / _BEATS_A_SECOND)):
                lives.create_task(whole_life())
