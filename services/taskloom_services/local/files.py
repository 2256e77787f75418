"""Private files, and locks that the system releases however their holder ends."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Final

from taskloom_services.foundation.files import replace_file, try_lock

_LOCK_POLL_SECONDS: Final = 0.05


def private_folder(folder: Path) -> Path:
    """Make the folder for its owner alone. One that exists keeps its mode."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    replace_file(path, text, durable=True)


@contextlib.asynccontextmanager
async def locked(path: Path, while_waiting: Callable[[], None]) -> AsyncIterator[None]:
    """Wait for the lock and hold it. `while_waiting` may raise to give up."""
    while True:
        with try_lock(path) as held:
            if held:
                yield
                return
        while_waiting()
        await asyncio.sleep(_LOCK_POLL_SECONDS)
