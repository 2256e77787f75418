"""Running the whole server until a signal comes: what `taskloom up` does."""

import asyncio
import contextlib
import signal
import time
import traceback
from collections.abc import Callable
from functools import cache
from typing import Final

from taskloom_services.foundation.concurrency import never_lose_cancellations, together
from taskloom_services.foundation.locks import locked_file
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local.assembly import Assembly
from taskloom_services.local.family import Family
from taskloom_services.local.files import private_folder
from taskloom_services.local.home import Audience, Home, Summary
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import NotWorking

#: How long another `up` may hold the home without being one that we can see.
STRANGER_SECONDS: Final = 10


class _AlreadyRunning(Exception):
    def __init__(self, summary: Summary) -> None:
        self.summary = summary


def supervise(audience: Audience, port: int | None) -> None:
    """Returns when every child has ended. A start that fails raises SetupError."""
    settings = LocalSettings.from_environment()
    if port is not None:
        settings.port = port
    never_lose_cancellations()
    try:
        asyncio.run(_until_signalled(settings, audience))
    except _AlreadyRunning as other:
        audience.ready(other.summary, already_running=True)
    except OSError as error:
        raise SetupError(f"Cannot run in {settings.home}: {error}.") from error


async def _until_signalled(settings: LocalSettings, audience: Audience) -> None:
    running = asyncio.create_task(_own_home(settings, audience))
    stop_once = cache(running.cancel)  # A second cancellation would cut the orderly stop short.
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        under_nohup = signal.getsignal(signal_number) is signal.SIG_IGN
        if not (signal_number is signal.SIGHUP and under_nohup):
            asyncio.get_running_loop().add_signal_handler(signal_number, stop_once)
    with contextlib.suppress(asyncio.CancelledError):
        await running


async def _own_home(settings: LocalSettings, audience: Audience) -> None:
    home = Home(private_folder(settings.home))
    async with locked_file(home.lock, _watch_owner(home, audience)):
        home.clear_leftovers()
        family = Family(home, audience.progress)
        try:
            await _run(family, settings, audience)
        except Exception as error:
            family.note(str(error) if isinstance(error, SetupError) else traceback.format_exc())
            raise
        finally:
            await family.stop()
            home.clear_leftovers()


def _watch_owner(home: Home, audience: Audience) -> Callable[[], None]:
    """The lock's holder may be ready, or still starting, or on its way out."""
    last_seen = time.monotonic()
    announce = cache(lambda: audience.progress("Waiting for another `taskloom up` in this home."))

    def watch() -> None:
        nonlocal last_seen
        if record := home.running():
            if record.summary:
                raise _AlreadyRunning(record.summary)
            last_seen = time.monotonic()
            announce()
        elif time.monotonic() - last_seen > STRANGER_SECONDS:
            raise SetupError(
                f"{home.lock} is held from another machine or container. Stop the server there."
            )

    return watch


async def _run(family: Family, settings: LocalSettings, audience: Audience) -> None:
    # The drivers are imported late, so that they load while the children start instead of before.
    if settings.database_url or settings.nats_url:
        from taskloom_services.local.readiness import check_outside_servers

        await check_outside_servers(settings)
    dispatching = None
    if settings.dispatch_config:
        from taskloom_services.local.dispatching import Dispatching

        dispatching = await Dispatching.check(settings.dispatch_config.absolute())
    assembly = await Assembly.prepare(settings, audience.progress)
    await family.start(assembly.servers)
    await family.start(assembly.services)

    from taskloom_services.local.readiness import bring_into_service

    async def announce() -> None:
        try:
            summary = await bring_into_service(assembly)
        except NotWorking as error:
            services = (each for each in family.children if each.program in assembly.services)
            logs = "\n".join(child.last_words() for child in services)
            raise SetupError(f"The server did not start. {error}\n{logs}") from error
        later = []
        if dispatching:
            later.append(await dispatching.start(family, assembly.settings))
            summary.agents = dispatching.agents
        family.declare_ready(summary)
        audience.ready(summary, already_running=False)
        await together(*map(family.keep_running, later))

    await together(announce(), *map(family.keep_running, family.children))
