"""Recognising our processes later, when the system may have given their ids to others."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import Final, NamedTuple, Self

import psutil

_BOOT_ID: Final = Path("/proc/sys/kernel/random/boot_id")
_POLL_SECONDS: Final = 0.02
_KILL_SECONDS: Final = 5


class Identity(NamedTuple):
    pid: int
    birth: str

    @classmethod
    def of(cls, pid: int) -> Self | None:
        """None if the process has ended."""
        try:
            process = psutil.Process(pid)
            return None if process.status() == psutil.STATUS_ZOMBIE else cls(pid, _birth(process))
        except psutil.Error:
            return None

    @property
    def alive(self) -> bool:
        return self.of(self.pid) == self


def end_all(identities: Collection[Identity], stop_signal: int, patience_seconds: float) -> None:
    """Ask those that are still the same process to end, and kill any that will not."""
    for identity in identities:
        if identity.alive:
            ask_to_end(identity.pid, stop_signal)
    if not _end_within(identities, patience_seconds):
        for identity in identities:
            if identity.alive:
                kill_tree(identity.pid)
        _end_within(identities, _KILL_SECONDS)


def ask_to_end(pid: int, stop_signal: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, stop_signal)
        os.kill(pid, signal.SIGCONT)  # A suspended process would never see it.


def kill_tree(pid: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _end_within(identities: Collection[Identity], seconds: float) -> bool:
    # psutil's own wait takes a zombie for alive, and in a container nobody may reap it.
    deadline = time.monotonic() + seconds
    while any(identity.alive for identity in identities):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _birth(process: psutil.Process) -> str:
    if sys.platform != "linux":
        return str(process.create_time())
    # Counted from the boot, because Linux moves every create time when the clock is set.
    return f"{_BOOT_ID.read_text().strip()}+{process.create_time() - psutil.boot_time():.2f}"
