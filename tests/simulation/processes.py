"""Processes, which can be killed or paused on either side of anything that they do outside."""

import asyncio
import contextvars

from taskloom_services.foundation.runtime import is_outage
from tests.simulation.faults import LONGEST_DELAY_SECONDS, Fault

CURRENT = contextvars.ContextVar("process", default=None)


class Process:
    def __init__(self, world, name, *, mortal=True):
        self.world, self.name = world, name
        self._mortal = mortal
        self.alive = True
        self.paused_since = self.paused_until = 0.0
        self._tasks = {}

    def spawn(self, coroutine):
        context = contextvars.copy_context()
        context.run(CURRENT.set, self)
        task = self.world.loop.create_task(coroutine, context=context)
        task.add_done_callback(self._check_ending)
        return task

    def adopt(self, task):
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        if not self.alive:
            task.cancel()

    def kill(self):
        self.alive = False
        for task in list(self._tasks):
            task.cancel()

    async def step(self):
        """A dead process gets no further, so its `finally` blocks can change nothing outside."""
        faults, now = self.world.faults, self.world.loop.time()
        if self._mortal and self.alive and now >= self.paused_until:
            if faults.strikes(Fault.CRASH, self.name):
                self.kill()
            elif faults.strikes(Fault.PAUSE, self.name):
                self.paused_since = now
                self.paused_until = now + self.world.random.uniform(0, LONGEST_DELAY_SECONDS)
        if not self.alive:
            raise asyncio.CancelledError
        if now < self.paused_until:
            await asyncio.sleep(self.paused_until - now)

    def _check_ending(self, task):
        error = None if task.cancelled() else task.exception()
        if error is not None and not is_outage(error):
            self.world.fail(error)


async def step():
    await CURRENT.get().step()


async def keep_running(world, name, main):
    """Start a program again whenever it ends, as a supervisor does."""
    while True:
        process = Process(world, name)
        await asyncio.wait([process.spawn(main())])
        process.kill()
        await asyncio.sleep(world.random.uniform(0.01, 1))
        world.note(f"{name} starts again")
