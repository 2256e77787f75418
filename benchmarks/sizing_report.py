"""Measuring each process of a server, and printing a row with a column for each."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import psutil

from benchmarks.cpu import CpuMeter

IDLE_SECONDS = 10


@dataclass
class Report:
    pids: dict[str, int]
    idle: dict[str, float] = field(default_factory=dict)
    """CPU seconds a second, which later rows leave out."""

    def row(self, label: str, values: dict[str, float], digits: int = 2) -> None:
        cells = "".join(f"{values[name]:>12,.{digits}f}" for name in self.pids)
        print(f"  {label:<44}{cells}", flush=True)

    @contextlib.contextmanager
    def cpu(self, label: str, count: float) -> Iterator[None]:
        meter, started = CpuMeter(self.pids), time.monotonic()
        yield
        used, seconds = meter.read(), time.monotonic() - started
        extra = {name: used[name] - self.idle.get(name, 0) * seconds for name in used}
        self.row(f"CPU ms, {label}", {name: 1000 * each / count for name, each in extra.items()})

    async def rest(self, label: str) -> dict[str, float]:
        meter, started = CpuMeter(self.pids), time.monotonic()
        await asyncio.sleep(IDLE_SECONDS)
        cores = {name: each / (time.monotonic() - started) for name, each in meter.read().items()}
        self.row(f"% of a core, {label}", {name: 100 * each for name, each in cores.items()}, 1)
        return cores

    @contextlib.contextmanager
    def memory(self, label: str, count: int) -> Iterator[None]:
        before = self.resident()
        yield
        grown = {
            name: (each - before[name]) / 1024 / count for name, each in self.resident().items()
        }
        self.row(f"KiB, {label}", grown, 1)

    def total_memory(self, label: str) -> None:
        self.row(f"MiB, {label}", {name: each / 2**20 for name, each in self.resident().items()}, 0)

    def resident(self) -> dict[str, int]:
        return {name: _resident(psutil.Process(pid)) for name, pid in self.pids.items()}


def _resident(root: psutil.Process) -> int:
    """Postgres's processes share memory, which the proportional size counts once."""
    total = 0
    for process in (root, *root.children()):
        with contextlib.suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            total += (
                getattr(memory, "pss", memory.rss) if process.name() == "postgres" else memory.rss
            )
    return total
