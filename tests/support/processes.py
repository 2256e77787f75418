"""Finding processes, and striking them with signals."""

import contextlib
import os
import signal
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil


def running_in(folder: Path) -> list[psutil.Process]:
    """Each has its `cmdline` in `info`, which outlasts it."""
    return [
        process
        for process in psutil.process_iter(["cwd", "cmdline"])
        if process.info["cwd"] and Path(process.info["cwd"]).is_relative_to(folder)
    ]


def survivors(processes: list[psutil.Process]) -> list[psutil.Process]:
    return [process for process in processes if _is_alive(process)]


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextlib.contextmanager
def paused(*pids: int) -> Iterator[None]:
    """As when a machine drops off the network: its connections stay open, and say nothing."""
    signal_all(pids, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_all(pids, signal.SIGCONT)


def halted_with_children(pid: int) -> list[int]:
    """It is left stopped, or it could start a child that the list misses."""
    os.kill(pid, signal.SIGSTOP)
    return [pid, *(child.pid for child in psutil.Process(pid).children())]


def signal_all(pids: Iterable[int], number: signal.Signals) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
