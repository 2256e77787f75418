"""Recognising our processes later, when the system may have given their ids to others."""

import contextlib
import signal
import sys
import time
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

    def end(self, stop_signal: int, patience_seconds: float) -> None:
        """Ask the process to end, if it is still the same one, and kill it if it will not."""
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            if not self.alive:
                return
            process.send_signal(stop_signal)
            process.send_signal(signal.SIGCONT)
            if not self._ends_within(patience_seconds):
                kill_tree(process)
                self._ends_within(_KILL_SECONDS)

    def _ends_within(self, seconds: float) -> bool:
        # psutil's own wait takes a zombie for alive, and in a container nobody may reap it.
        deadline = time.monotonic() + seconds
        while self.alive and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return not self.alive


def kill_tree(root: psutil.Process) -> None:
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def _birth(process: psutil.Process) -> str:
    if sys.platform != "linux":
        return str(process.create_time())
    # Counted from the boot, because Linux moves every create time when the clock is set.
    return f"{_BOOT_ID.read_text().strip()}+{process.create_time() - psutil.boot_time():.2f}"
