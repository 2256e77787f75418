"""Locks that hold between processes, and that no crash can leave behind."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Final
from weakref import WeakValueDictionary

from taskloom_services.foundation.files import try_flock, try_lock

POLL_SECONDS: Final = 0.01
#: Such a wait is for a download or a server's start.
FILE_POLL_SECONDS: Final = 0.05

#: The descriptors of the locks held here. A child that inherits them keeps the locks if we die.
held: Final[ContextVar[tuple[int, ...]]] = ContextVar("held", default=())

#: Callers in one process queue here, so that only the first of them polls.
_queues: Final[WeakValueDictionary[Path, asyncio.Lock]] = WeakValueDictionary()


@contextlib.asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """A lock of its own, whose file is there only while it is held. Children can inherit it."""
    async with _queues.setdefault(path, asyncio.Lock()):
        while (descriptor := _try_create(path)) is None:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        outer = held.set((*held.get(), descriptor))
        try:
            yield
        finally:
            held.reset(outer)
            _release(path, descriptor)


@contextlib.asynccontextmanager
async def locked_file(
    path: Path, while_waiting: Callable[[], None] = lambda: None
) -> AsyncIterator[None]:
    """The lock of `try_lock`, on a file that stays. `while_waiting` may raise to give up."""
    while True:
        with try_lock(path) as is_ours:
            if is_ours:
                yield
                return
        while_waiting()
        await asyncio.sleep(FILE_POLL_SECONDS)


def _try_create(path: Path) -> int | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
    with contextlib.suppress(FileNotFoundError):
        # The last holder may have deleted the file after we opened it.
        if try_flock(descriptor) and os.path.samestat(os.fstat(descriptor), path.stat()):
            return descriptor
    os.close(descriptor)
    return None


def _release(path: Path, descriptor: int) -> None:
    path.unlink(missing_ok=True)
    os.close(descriptor)
