"""Timing calls."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterator


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds: defaultdict[str, list[float]] = defaultdict(list)
        """By label."""

    @contextlib.contextmanager
    def timing(self, label: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.milliseconds[label].append((time.perf_counter() - began) * 1000)
