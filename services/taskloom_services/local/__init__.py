"""Running the whole server on one machine: Postgres, NATS and the services, as child processes."""

import os
import sys
from collections.abc import Callable
from typing import Final

SERVICES: Final = ("writer", "auth", "reader", "gateway", "resolver", "projector", "clock")
#: It runs a file's commands, so unlike the others it runs only when it is asked for.
DISPATCHER: Final = "dispatcher"

_ABOUT_DOWNLOADS: Final = ("TASKLOOM_CACHE", "TASKLOOM_CONDA_CHANNEL")

#: Tells the person who waits what is taking the time.
Progress = Callable[[str], None]


def isolated_environment() -> dict[str, str]:
    """Ours, without anything that leads to the user's own server or data."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("TASKLOOM_") or name in _ABOUT_DOWNLOADS
    }


def python_module(module: str, *arguments: str) -> list[str]:
    # Without -P, a file in the current folder could stand in for one of our imports.
    return [sys.executable, "-P", "-m", f"taskloom_services.{module}", *arguments]
