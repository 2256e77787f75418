"""Running services in this process: what `taskloom serve` does."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Coroutine, Sequence
from functools import cache
from importlib import import_module
from typing import Any, Final

import uvloop

from taskloom_services.foundation.concurrency import never_lose_cancellations, together
from taskloom_services.foundation.logs import configure_logging
from taskloom_services.foundation.runtime import Service, run_service
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local import DISPATCHER
from taskloom_services.local.ports import gateway_url
from taskloom_services.local.settings import LocalSettings

#: A batch allocates many objects and no cycles, so frequent collections only waste time. But each
#: one stops every workspace, so the young generations stay small, and a full collection is rare.
GC_THRESHOLDS: Final = (20_000, 1, 100)
#: While a long decision runs in a thread, the event loop waits this long after each system call.
THREAD_SWITCH_SECONDS: Final = 0.0002


def load_service(name: str) -> Service:
    service: Service = import_module(f"taskloom_services.{name}.service").run
    return service


def serve(names: Sequence[str], settings: Settings) -> None:
    """Run the named services until SIGINT or SIGTERM."""
    configure_logging(settings.log_level)
    services = [_run(name, settings) for name in names]
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    run_until_signalled(together(*services))


def run_until_signalled(work: Coroutine[Any, Any, None]) -> None:
    async def main() -> None:
        running = asyncio.create_task(work)
        stop_once = cache(running.cancel)  # A second cancellation would cut an orderly stop short.
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(signal_number, stop_once)
        with contextlib.suppress(asyncio.CancelledError):
            await running

    never_lose_cancellations()
    uvloop.run(main())


def _run(name: str, settings: Settings) -> Coroutine[Any, Any, None]:
    if name != DISPATCHER:
        return run_service(name, load_service(name), settings)
    from taskloom_services.dispatcher import service

    return service.serve(settings, settings.session_url or gateway_url(settings))


if __name__ == "__main__":
    try:
        serve(sys.argv[1:], LocalSettings.from_environment())
    except SetupError as error:
        sys.exit(str(error))
