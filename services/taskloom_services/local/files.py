"""Private files, and locks that the system releases however their holder ends."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Final

from taskloom_services.foundation.files import replace_file

_LOCK_POLL_SECONDS: Final = 0.05


def private_folder(folder: Path) -> Path:
    """Make the folder for its owner alone. One that exists keeps its mode."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    replace_file(path, text, durable=True)


@contextlib.contextmanager
def try_lock(path: Path, *, shared: bool = False) -> Iterator[bool]:
    """Hold the lock if it is free, and tell whether it was."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            held = False
        else:
            held = True
        yield held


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
