"""The dispatcher itself: it registers its agents, and gives each unfinished launch a driver."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Final, NoReturn

import structlog

from taskloom import Client, limits
from taskloom.errors import Internal, Refusal, StaleLease, Unavailable
from taskloom.launch import Launch
from taskloom_services.dispatcher.desk import Desk
from taskloom_services.dispatcher.docket import Docket
from taskloom_services.dispatcher.driver import Driver
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.dispatcher.host.racing import unless
from taskloom_services.dispatcher.office import Office
from taskloom_services.dispatcher.workplace import Workplace
from taskloom_services.foundation.concurrency import jobs, together
from taskloom_services.foundation.follow import Follower

#: The events after which there may be work.
WAKING_EVENTS: Final = frozenset({"launch.changed", "agent.changed"})
PAUSE_SECONDS: Final = 0.02
HEARTBEAT_SECONDS: Final = limits.DISPATCHER_SILENCE_SECONDS / 3
#: How long a dispatcher that is stopped goes on cleaning up. Its next start does the rest.
WIND_DOWN_SECONDS: Final = 10

#: The server's own trouble. To stop for it would end every session.
_PASSING: Final = (Unavailable, Internal)

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Dispatcher:
    def __init__(self, office: Office, loom: Client) -> None:
        self._office, self._loom = office, loom
        self._dockets: dict[str, Docket] = {}
        self._drivers = asyncio.TaskGroup()
        self.follower = Follower(self._look, types=WAKING_EVENTS, longest_pause=PAUSE_SECONDS)

    async def run(self, ready: Callable[[], None] = lambda: None) -> None:
        """Until the office closes. If it fails or is cancelled instead, its sessions carry on."""
        await self._register()
        await self._close_strays()
        ready()
        async with jobs() as self._drivers:
            await unless(self._office.closing.wait(), together(self.follower.work(), self._beat()))
            for docket in self._dockets.values():
                docket.update(docket.launch)
            await together(self._register(), _stop_sessions(self._office.desk))

    async def _look(self) -> bool:
        with contextlib.suppress(*_PASSING):
            self._drive(await self._loom.list_launches(self._office.desk.id))
        return False

    def _drive(self, launches: Iterable[Launch]) -> None:
        for launch in launches:
            if docket := self._dockets.get(launch.id):
                docket.update(launch)
            else:
                docket = Docket(self._loom, self._office.desk.id, launch)
                self._dockets[launch.id] = docket
                self._drivers.create_task(self._see_through(docket))

    async def _see_through(self, docket: Docket) -> None:
        """A driver that fails is made anew when the launch is next listed."""
        launch = docket.launch
        structlog.contextvars.bind_contextvars(task=launch.task, launch=launch.id)
        try:
            await Driver(Workplace(self._office, docket)).run()
        except StaleLease as refusal:
            log.debug("a launch has moved on", cause=refusal.message)
        except Exception as error:
            log.warning(
                "a launch is held up", cause=str(error), exc_info=not isinstance(error, Refusal)
            )
        finally:
            del self._dockets[launch.id]

    async def _register(self) -> None:
        office = self._office
        await together(
            *(
                self._loom.command(
                    "agent.register",
                    dispatcher=office.desk.id,
                    agent=name,
                    runtime=profile.runtime,
                    max_sessions=0 if office.closing.is_set() else profile.max_sessions,
                    max_minutes=profile.max_minutes,
                    has_check=profile.check is not None,
                )
                for name, (profile, _, _) in office.equipment.items()
            )
        )

    async def _beat(self) -> NoReturn:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with contextlib.suppress(*_PASSING):
                await self._register()

    async def _close_strays(self) -> None:
        """Sessions that the server does not know, as after a restore. Their worktrees stay."""
        desk = self._office.desk
        known = {launch.id for launch in await self._loom.list_launches(desk.id)}
        await _close(host for host in Host.find_all(desk.hosts) if host.launch not in known)


async def until_cancelled(office: Office, dispatching: Coroutine[Any, Any, None]) -> None:
    """However it ends, short of a kill, no session is left running, even with no server."""
    running = asyncio.create_task(dispatching)
    try:
        await asyncio.shield(running)
    finally:
        office.closing.set()
        await asyncio.wait([running], timeout=WIND_DOWN_SECONDS)
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        await _stop_sessions(office.desk)


async def _stop_sessions(desk: Desk) -> None:
    hosts = Host.find_all(desk.hosts)
    for host in hosts:
        with contextlib.suppress(OSError):  # A full disk must not keep them running.
            desk.stop_mark(host.launch).touch()
    await _close(hosts)


async def _close(hosts: Iterable[Host]) -> None:
    for outcome in await asyncio.gather(*(host.close() for host in hosts), return_exceptions=True):
        if outcome is not None:
            log.error("a session could not be closed", cause=str(outcome))
