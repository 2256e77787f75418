"""The life of a process that runs services: it can be watched, and a signal stops it in order."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import Coroutine, Mapping
from typing import Any, Final

import structlog
import uvloop

from taskloom_services.foundation import tracing
from taskloom_services.foundation.concurrency import jobs, never_lose_cancellations
from taskloom_services.foundation.monitoring.health import HEALTH
from taskloom_services.foundation.monitoring.settings import MonitoringSettings
from taskloom_services.local import DISPATCHER

#: Each needs those after it, and all the rest, to finish its work.
_FIRST_TO_STOP: Final = (DISPATCHER, "gateway")
#: By counts alone a full collection is so rare that cycles which die old would pile up for hours.
FULL_COLLECTION_SECONDS: Final = 120

Services = Mapping[str, Coroutine[Any, Any, None]]

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def run_until_signalled(services: Services, settings: MonitoringSettings) -> None:
    """Returns after SIGINT or SIGTERM. A service that cannot go on ends them all, and raises."""
    never_lose_cancellations()
    for name in services:
        HEALTH.expect(name)
    with tracing.exporting("-".join(("taskloom", *services))):
        uvloop.run(_run(services, settings))


async def _run(services: Services, settings: MonitoringSettings) -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    asyncio.get_running_loop().call_later(FULL_COLLECTION_SECONDS, _collect_garbage)
    async with jobs() as group:
        monitor = group.create_task(_answer_monitors(settings))
        running = {name: group.create_task(service) for name, service in services.items()}
        await signalled.wait()
        HEALTH.stopping = True
        log.info("stopping")
        _exit_in(settings.shutdown_delay_seconds + settings.shutdown_seconds)
        await asyncio.sleep(settings.shutdown_delay_seconds)
        for name in _FIRST_TO_STOP:
            if name in running:
                await _stop(running[name])
        await _stop(*running.values())
        await _stop(monitor)
    log.info("stopped")


async def _answer_monitors(settings: MonitoringSettings) -> None:
    if settings.monitor_port is not None:
        from taskloom_services.foundation.http_server import listen
        from taskloom_services.foundation.monitoring.listener import answer_monitors

        address = (settings.monitor_host, settings.monitor_port)
        await answer_monitors(listen("The process", *address, "TASKLOOM_MONITOR_PORT"))


def _collect_garbage() -> None:
    gc.collect()
    asyncio.get_running_loop().call_later(FULL_COLLECTION_SECONDS, _collect_garbage)


async def _stop(*running: asyncio.Task[None]) -> None:
    for job in running:
        job.cancel()
    await asyncio.wait(running)


def _exit_in(seconds: float) -> None:
    """From a thread, because what holds the stop up may be the event loop itself."""

    def give_up() -> None:
        log.error("did not stop in time", seconds=seconds)
        os._exit(1)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
