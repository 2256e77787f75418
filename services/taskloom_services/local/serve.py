"""Running services in this process: what `taskloom serve` does."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Final

import uvloop

from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.logs import configure_logging
from taskloom_services.foundation.runtime import Service, run_service
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.settings import LocalSettings

#: A batch allocates many objects and no cycles, so the default of 700 only wastes time.
GC_THRESHOLD: Final = 100_000


def load_service(name: str) -> Service:
    service: Service = import_module(f"taskloom_services.{name}.service").run
    return service


def serve(names: Sequence[str], settings: Settings) -> None:
    """Run the named services until SIGINT or SIGTERM."""
    configure_logging(settings.log_level)
    services = {name: load_service(name) for name in names}
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    uvloop.run(_until_signalled(services, settings))


async def _until_signalled(services: dict[str, Service], settings: Settings) -> None:
    running = asyncio.create_task(
        together(*(run_service(name, service, settings) for name, service in services.items()))
    )
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, running.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await running


if __name__ == "__main__":
    try:
        serve(sys.argv[1:], LocalSettings.from_environment())
    except SetupError as error:
        sys.exit(str(error))
