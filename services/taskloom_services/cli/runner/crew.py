"""Keeping every slot busy, until the work is done or somebody says stop."""

import asyncio
import contextlib
import signal
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Final

from taskloom.client import Client
from taskloom.jobs import Job
from taskloom.lifecycle import Status
from taskloom.options import Pool
from taskloom_services.cli.runner import rejections
from taskloom_services.cli.runner.attempt import INTERRUPTED, Attempt, Workshop
from taskloom_services.cli.runner.identity import Identity
from taskloom_services.cli.runner.progress import Progress
from taskloom_services.cli.runner.watchdog import Watchdog
from taskloom_services.foundation.processes.command import ENDINGS
from taskloom_services.foundation.processes.tree import GRACE_SECONDS

RECHECK_SECONDS: Final = 1.0
SHUTDOWN_SECONDS: Final = GRACE_SECONDS + 2


@dataclass(frozen=True)
class Orders:
    command: Sequence[str]
    jobs: int
    until_done: bool
    lease_seconds: float
    pool: Pool


async def run(identity: Identity, orders: Orders, progress: Progress) -> signal.Signals | None:
    """Returns the signal that stopped it, if one did."""
    with contextlib.closing(Watchdog()) as watchdog:
        async with Client.connect(identity.url, identity.token.text) as client:
            crew = Crew(Workshop(client, identity, orders.command, watchdog), orders, progress)
            await crew.run()
    return crew.stopped_by


class Crew:
    def __init__(self, workshop: Workshop, orders: Orders, progress: Progress) -> None:
        self._workshop, self._orders, self._progress = workshop, orders, progress
        self._running: dict[asyncio.Task[None], Attempt] = {}
        # Held, because the client releases on closing only the jobs that still exist.
        self._unfinished: set[Job] = set()
        self._fault: Exception | None = None
        self.stopped_by: signal.Signals | None = None

    async def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number is not signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self._stop, number)
        loops = [self._spawn(self._claim()), self._spawn(self._follow_events())]
        await self._workshop.stopping.wait()
        for loop in loops:
            loop.cancel()
        # The limit is for attempts that wait for a server that is down.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_SECONDS):
                await asyncio.gather(*loops, *self._running, return_exceptions=True)
        if self._fault:
            raise self._fault

    def _stop(self, number: signal.Signals) -> None:
        self.stopped_by = number
        self._workshop.stopping.set()

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A fault stops the others in good order, where a task group would cancel them."""

        def finish(task: asyncio.Task[None]) -> None:
            self._running.pop(task, None)
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self._fault = self._fault or error
                self._workshop.stopping.set()

        task = asyncio.create_task(coroutine)
        task.add_done_callback(finish)
        return task

    async def _claim(self) -> None:
        await self._requeue_rejected()
        # An attempt that ends during the last look may have made more ready, so look again.
        while await self._claim_until_none_is_left():
            if self._running:
                await self._wait_for_an_ending(RECHECK_SECONDS)
        self._workshop.stopping.set()

    async def _claim_until_none_is_left(self) -> bool:
        """Returns whether one of our own attempts was running when none was found."""
        orders = self._orders
        jobs = self._workshop.client.work(
            lease_seconds=orders.lease_seconds, until_done=orders.until_done, **orders.pool
        )
        was_busy = bool(self._running)
        async with contextlib.aclosing(jobs):
            async for job in jobs:
                self._unfinished.add(job)
                attempt = Attempt(self._workshop, job)
                self._running[self._spawn(self._see_through(attempt))] = attempt
                while len(self._running) >= orders.jobs:
                    await self._wait_for_an_ending()
                was_busy = bool(self._running)
        return was_busy

    async def _wait_for_an_ending(self, timeout: float | None = None) -> None:
        await asyncio.wait(self._running, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)

    async def _see_through(self, attempt: Attempt) -> None:
        self._progress.started(attempt)
        ending = await attempt.run()
        if ending != INTERRUPTED:
            self._unfinished.discard(attempt.job)
        self._progress.ended(attempt, ending)
        if ending == Status.IN_REVIEW:  # A quick rejection was passed over as still running here.
            await self._requeue_rejected()

    async def _requeue_rejected(self) -> None:
        shop, pool = self._workshop, self._orders.pool
        await shop.despite_outages(
            lambda: rejections.requeue(shop.client, shop.identity.actor, pool, self._is_running)
        )

    def _is_running(self, task_id: str) -> bool:
        return any(job.id == task_id for job in self._unfinished)

    async def _follow_events(self) -> None:
        """A cancelled task should stop costing money now, not at its next heartbeat."""
        shop = self._workshop
        events = shop.client.events(types=[*ENDINGS, rejections.REJECTED])
        async with contextlib.aclosing(events):
            async for event in events:
                for attempt in self._running.values():
                    task = attempt.job.task
                    if (task.id, task.attempt) == (event.subject, event.data["attempt"]):
                        attempt.notice(event.type)
                is_ours = event.data["assignee"] == shop.identity.actor
                if is_ours and event.type == rejections.REJECTED:
                    await self._requeue_rejected()
