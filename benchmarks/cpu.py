"""The CPU time that processes use."""

import contextlib
from collections.abc import Mapping

import psutil


class CpuMeter:
    """Counts from its creation, for each named process with all of its descendants."""

    def __init__(self, pids: Mapping[str, int]) -> None:
        self._processes = {name: psutil.Process(pid) for name, pid in pids.items()}
        self._before = {name: _seconds(each) for name, each in self._processes.items()}

    def read(self) -> dict[str, float]:
        return {name: _seconds(each) - self._before[name] for name, each in self._processes.items()}


def _seconds(root: psutil.Process) -> float:
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
