"""Whether this process's services can do their work now."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Final

CHECK_SECONDS: Final = 2
READY: Final = "ready"

#: By the name of what a service depends on, a call that fails while that does not work.
Checks = dict[str, Callable[[], Awaitable[object]]]


class Health:
    def __init__(self) -> None:
        self.stopping = False
        self._services: dict[str, Checks | None] = {}

    def expect(self, service: str) -> None:
        """The process is not ready until this service runs."""
        self._services[service] = None

    @contextlib.contextmanager
    def running(self, service: str, checks: Checks) -> Iterator[None]:
        self._services[service] = checks
        try:
            yield
        finally:
            self.expect(service)

    async def states(self) -> dict[str, str]:
        names = list(self._services)
        return dict(zip(names, await asyncio.gather(*map(self.state, names)), strict=True))

    async def state(self, service: str) -> str:
        """READY, or why not. Strangers may read it, so it never quotes an error."""
        if self.stopping:
            return "stopping"
        if (checks := self._services.get(service)) is None:
            return "starting, or waiting for a server"
        faults = await asyncio.gather(*(_fault(*each) for each in checks.items()))
        return ", ".join(filter(None, faults)) or READY


async def _fault(dependency: str, check: Callable[[], Awaitable[object]]) -> str | None:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            await check()
    except Exception:
        return f"cannot use {dependency}"
    return None


HEALTH: Final = Health()
