"""The steps of a run. Each goes into the timeline, and none may take for ever."""

import asyncio
import contextlib
import math
import time

from tests.support import eventually


class Stuck(Exception):
    """The run cannot go on."""


class Timeline:
    def __init__(self, path, patience):
        self._path, self._patience = path, patience

    @contextlib.asynccontextmanager
    async def step(self, name):
        self.note(name)
        try:
            async with asyncio.timeout(self._patience):
                yield
        except TimeoutError:
            raise Stuck(f"Stuck for {self._patience:g} s in {name}.") from None

    def note(self, text):
        """In UTC, as the services' logs are."""
        with self._path.open("a") as timeline:
            print(time.strftime("%H:%M:%S", time.gmtime()), text, file=timeline)


async def until(condition):
    """For use in a step, whose limit holds."""
    return await eventually(condition, math.inf)
