"""Locks that hold between processes, and that no crash can leave behind."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from contextvars import ContextVar
from pathlib import Path
from typing import Final
from weakref import WeakValueDictionary

from taskloom_services.foundation.files import try_flock

POLL_SECONDS: Final = 0.01

#: The descriptors of the locks held here. A child that inherits them keeps the locks if we die.
held: Final[ContextVar[tuple[int, ...]]] = ContextVar("held", default=())

#: Callers in one process queue here, so that only the first of them polls.
_queues: Final[WeakValueDictionary[Path, asyncio.Lock]] = WeakValueDictionary()


@contextlib.asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    async with _queues.setdefault(path, asyncio.Lock()):
        while (descriptor := _try_lock(path)) is None:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        outer = held.set((*held.get(), descriptor))
        try:
            yield
        finally:
            held.reset(outer)
            _release(path, descriptor)


def _try_lock(path: Path) -> int | None:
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
