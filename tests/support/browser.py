"""Chromium, driven by Playwright."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final

import httpx
from playwright.async_api import Browser, Page, async_playwright

from taskloom_services.foundation.locks import locked_file
from taskloom_services.gateway.browser.page import BUILT

_AXE: Final = BUILT.parent / "node_modules" / "axe-core" / "axe.min.js"
_INSTALLING: Final = Path(sys.prefix) / "chromium.lock"
_NAMES: Final = ("chromium", "chromium-browser", "google-chrome")


@contextlib.asynccontextmanager
async def chromium() -> AsyncIterator[Browser]:
    # Until an installation has ended, the program may be on PATH without its libraries.
    async with locked_file(_INSTALLING):
        program = _on_path() or await asyncio.to_thread(_install)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        try:
            yield browser
        finally:
            await browser.close()


async def sign_in_link(url: str, token: str, path: str = "/") -> str:
    async with httpx.AsyncClient(trust_env=False, timeout=30) as http:
        headers = {"Authorization": f"Bearer {token}"}
        response = await http.post(f"{url}/auth/link", headers=headers, json={"next": path})
    return str(response.raise_for_status().json()["url"])


async def serious_violations(page: Page) -> list[str]:
    """What axe-core finds serious or critical on the page as it stands."""
    # Evaluated, since the page's policy would refuse a script tag.
    await page.evaluate(_AXE.read_text())
    report = await page.evaluate("axe.run({resultTypes: ['violations']})")
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in report["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


def _on_path() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


def _install() -> str | None:
    """None stands for Playwright's own. The system's comes with the libraries that it needs."""
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        subprocess.run(["apt-get", "install", "-qq", "--yes", "chromium"], check=False)
    if not _on_path():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return _on_path()
