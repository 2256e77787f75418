"""An event loop that jumps to its next timer, and the clocks that follow it."""

import asyncio
import contextlib
import functools
import itertools
import secrets
import sys
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

from tests.simulation.processes import CURRENT

START = datetime(2030, 1, 1, tzinfo=UTC)


class _NumberedTask(asyncio.Task):
    """asyncio keeps tasks in sets, whose order would otherwise follow memory addresses."""

    def __init__(self, coroutine, loop, **options):
        self._number = next(loop.numbers)
        super().__init__(coroutine, loop=loop, **options)

    def __hash__(self):
        return self._number


class VirtualLoop(asyncio.BaseEventLoop):
    def __init__(self):
        super().__init__()
        self._selector = SimpleNamespace(select=self._skip)
        self._seconds = 0.0
        self.numbers = itertools.count()
        self.slept = 0.0
        """What the wall clock has gained on the monotonic one, as when a laptop sleeps."""

    def time(self):
        return self._seconds

    def now(self):
        return START + timedelta(seconds=self._seconds + self.slept)

    def create_task(self, coroutine, *, name=None, context=None):
        task = _NumberedTask(coroutine, self, name=name, context=context)
        if process := context.get(CURRENT) if context else CURRENT.get():
            process.adopt(task)
        return task

    def run_in_executor(self, _executor, function, *arguments):
        async def after_a_while():
            await asyncio.sleep(0.001)
            return function(*arguments)

        return self.create_task(after_a_while())

    def _skip(self, seconds):
        assert seconds is not None, "everything waits, and no timer is set"
        self._seconds += seconds

    def _process_events(self, _events):
        pass

    def _write_to_self(self):
        pass


@contextlib.contextmanager
def virtual_surroundings(loop, random):
    """Give Taskloom's modules this loop's time, and random names that the seed decides."""

    class Clock(datetime):
        @classmethod
        def now(cls, _zone):
            return loop.now()

    stand_ins = {
        "datetime": Clock,
        "time": SimpleNamespace(
            monotonic=loop.time,
            # Its readers ask whether their slice of the processor is over.
            perf_counter=lambda: loop.time() + random.random() / 300,
            time=lambda: loop.now().timestamp(),
            time_ns=lambda: int(loop.now().timestamp() * 1e9),
        ),
        "secrets": SimpleNamespace(token_hex=lambda size: random.randbytes(size).hex()),
    }
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            for attribute in _sources_of_chance(name) if name.startswith("taskloom") else ():
                stack.enter_context(patch.object(module, attribute, stand_ins[attribute]))
        yield


@functools.cache
def _sources_of_chance(module_name):
    module = sys.modules[module_name]
    names = vars(module)
    found = [each.__name__ for each in (time, secrets) if names.get(each.__name__) is each]
    # Only where it tells the time: elsewhere it is a type, which values are checked against.
    if names.get("datetime") is datetime:
        found += ["datetime"] * ("datetime.now(" in module.__loader__.get_source(module_name))
    return found
