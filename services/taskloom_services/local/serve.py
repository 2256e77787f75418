"""Running services in this process: what `taskloom serve` does."""

import gc
import sys
from collections.abc import Coroutine, Sequence
from importlib import import_module
from typing import Any, Final

from taskloom_services.foundation.logs import configure_logging
from taskloom_services.foundation.monitoring.settings import LogFormat, MonitoringSettings
from taskloom_services.foundation.runtime import Service, run_service
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local import DISPATCHER
from taskloom_services.local.ports import gateway_url
from taskloom_services.local.process import run_until_signalled
from taskloom_services.local.settings import LocalSettings

#: A batch allocates many objects and no cycles, so frequent collections only waste time. But each
#: one stops every workspace, so the young generations stay small, and a full collection is rare.
GC_THRESHOLDS: Final = (20_000, 1, 100)
#: While a long decision runs in a thread, the event loop waits this long after each system call.
THREAD_SWITCH_SECONDS: Final = 0.0002


def load_service(name: str) -> Service:
    service: Service = import_module(f"taskloom_services.{name}.service").run
    return service


def serve(names: Sequence[str], settings: Settings, log_format: LogFormat | None = None) -> None:
    """Run the named services until SIGINT or SIGTERM."""
    monitoring = MonitoringSettings.from_environment()
    configure_logging(monitoring.log_level, monitoring.log_format or log_format)
    services = {name: _run(name, settings) for name in dict.fromkeys(names)}
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    run_until_signalled(services, monitoring)


def _run(name: str, settings: Settings) -> Coroutine[Any, Any, None]:
    if name != DISPATCHER:
        return run_service(name, load_service(name), settings)
    from taskloom_services.dispatcher import service

    return service.serve(settings, settings.session_url or gateway_url(settings))


if __name__ == "__main__":
    try:
        # A child of `taskloom up`, which shows the end of its log to people.
        serve(sys.argv[1:], LocalSettings.from_environment(), "text")
    except SetupError as error:
        sys.exit(str(error))
