"""A site on GitHub, whose dispatcher is killed at chosen points and started again each time."""

import asyncio
import contextlib
import signal
import sys
from pathlib import Path

from taskloom_services.foundation.concurrency import jobs
from tests.dispatch.site import Site
from tests.support.github import MockGitHub

MORTAL = Path(__file__).with_name("mortal.py")
#: One wait can span a dozen starts of the dispatcher, beside other ordeals.
PATIENCE_SECONDS = 120


class Ordeal:
    def __init__(self, site: Site, github: MockGitHub):
        self.site, self.github = site, github
        self._fatal = site.folder / "fatal"
        self._fatal.mkdir()
        self._dispatcher = site.dispatcher(command=(sys.executable, "-P", MORTAL, site.folder))

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, stack, folder):
        async with stack.team() as team, Site.open(team, folder) as site:
            site.patience = PATIENCE_SECONDS
            with MockGitHub.serving(folder / "github", site.repository) as github:
                yield cls(site, github)

    def agent(self, name, script, **fields):
        self.site.agent(name, script, github=self.github.profile_table, **fields)

    def doom(self, *points):
        for point in points:
            (self._fatal / point).touch()

    @property
    def spared(self):
        """The fatal points that it has not come to."""
        return sorted(point.name for point in self._fatal.iterdir())

    @property
    def passed(self):
        return (self.site.folder / "passed").read_text().splitlines()

    async def run_until_killed(self):
        await self._dispatcher.start()
        ending = await self._dispatcher.wait()
        assert ending.endswith(f"signal {signal.SIGKILL:d}"), self._dispatcher.last_words()

    @contextlib.asynccontextmanager
    async def restarting(self):
        async def restart():
            while True:
                await self.run_until_killed()

        async with jobs() as group:
            restarts = group.create_task(restart())
            yield
            restarts.cancel()
            await asyncio.wait([restarts])

    async def assert_nothing_is_left(self):
        assert self.site.leftovers() == []
        assert await self.site.live_keys() == []
        assert (bool(self.github.grants), self.github.live_tokens) == (True, [])
