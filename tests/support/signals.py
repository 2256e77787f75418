"""Striking processes with signals."""

import contextlib
import os
import signal
from collections.abc import Iterable, Iterator

import psutil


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
