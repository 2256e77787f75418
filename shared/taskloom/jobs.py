"""The `work()` loop: tasks held under a lease that the client renews."""

import asyncio
import time
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Final, TypeVar

from taskloom.errors import Expired, Internal, Refusal, Unavailable
from taskloom.options import Pool
from taskloom.results import Brief, Outcome
from taskloom.rework import Submissions
from taskloom.task import Task

if TYPE_CHECKING:
    from taskloom.client import Client

DEFAULT_LEASE_SECONDS: Final = 60.0
RENEWALS_PER_LEASE: Final = 4
#: Short, because a killed worker's claim goes on waiting in the writer for this long.
CLAIM_WAIT_SECONDS: Final = 5.0
OUTLOOK_SECONDS: Final = 0.25
REJECTIONS_SECONDS: Final = 1.0

_Reported = TypeVar("_Reported", bound=Task)


class Job:
    """A task in progress. Its lease is renewed until you report on it or drop the object."""

    def __init__(self, client: "Client", task: Task, on_report: Callable[["Job"], None]) -> None:
        self._client = client
        self._on_report = on_report
        self.task = task
        self.lost = asyncio.Event()
        """Set when a renewal finds the task released or cancelled: stop working on it."""

    @property
    def id(self) -> str:
        return self.task.id

    async def brief(self) -> Brief:
        """Read what is needed to do the task."""
        return await self._client.brief(self.id)

    async def note(self, text: str) -> Task:
        """Append a note."""
        return await self._client.note(self.id, text)

    async def complete(
        self, summary: str | None = None, deliverables: Sequence[str] = ()
    ) -> Outcome:
        """Finish the task, or submit it if it needs a review."""
        return await self._report(
            self._client.complete(
                self.id, summary, deliverables=deliverables, attempt=self.task.attempt
            )
        )

    async def submit(self, summary: str | None = None, deliverables: Sequence[str] = ()) -> Task:
        """Hand the work in for review."""
        return await self._report(
            self._client.submit(
                self.id, summary, deliverables=deliverables, attempt=self.task.attempt
            )
        )

    async def fail(self, reason: str) -> Outcome:
        """End the attempt as failed."""
        return await self._report(self._client.fail(self.id, reason, attempt=self.task.attempt))

    async def block(self, reason: str) -> Task:
        """Put the task on hold, for instance with a question."""
        return await self._report(self._client.block(self.id, reason, attempt=self.task.attempt))

    async def release(self, reason: str | None = None) -> Task:
        """Give the task back."""
        return await self._report(self._client.release(self.id, reason, attempt=self.task.attempt))

    async def _report(self, command: Awaitable[_Reported]) -> _Reported:
        task = await command
        self.task = task
        self._on_report(self)
        return task


class Jobs:
    """A client's jobs, and their renewals."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._held: dict[asyncio.Task[None], Task] = {}
        """The tasks that have not been reported on, each under its renewal."""
        self._submissions = Submissions(client)

    async def claim(
        self, lease_seconds: float, until_done: bool, pool: Pool
    ) -> AsyncGenerator[Job, None]:
        wait = 0 if until_done else CLAIM_WAIT_SECONDS
        look_for_rejections_at = 0.0
        while True:
            try:
                if self._submissions:
                    wait = min(wait, REJECTIONS_SECONDS)
                    if time.monotonic() >= look_for_rejections_at:
                        await self._submissions.requeue_rejected(pool)
                        look_for_rejections_at = time.monotonic() + REJECTIONS_SECONDS
                tasks = await self._client.claim_next(
                    start=True, lease_seconds=lease_seconds, wait_seconds=wait, **pool
                )
                if until_done and not tasks:
                    await self._submissions.requeue_rejected(pool)
                    if not await self._more_may_come(pool):
                        return
            except (Expired, Unavailable):
                if self._client.closed:
                    raise
                continue  # A worker outlasts an outage.
            if until_done:
                wait = 0 if tasks else OUTLOOK_SECONDS
            if tasks:
                yield self._open(tasks[0], lease_seconds)
                self._submissions.leave_behind(tasks[0])

    async def _more_may_come(self, pool: Pool) -> bool:
        outlook = await self._client.outlook(**pool)
        # Another worker may be dead. Our own jobs may be waiting for this loop to end.
        own = {task.id for task in self._held.values()}
        return bool(outlook.ready or outlook.upcoming or set(outlook.leased) - own)

    async def close(self) -> None:
        unreported = [task for renewal, task in self._held.items() if not renewal.cancelling()]
        for renewal in self._held:
            renewal.cancel()
        await self.give_back(unreported)

    async def give_back(self, tasks: Iterable[Task]) -> None:
        # A worker's release would clear an assignment; a lease that runs out keeps it.
        releases = (
            self._client.release(task.id, attempt=task.attempt)
            for task in tasks
            if not (task.assigned_to and task.lease_seconds)
        )
        await asyncio.gather(*releases, return_exceptions=True)

    def _open(self, task: Task, lease_seconds: float) -> Job:
        def on_report(reported: Job) -> None:
            renewal.cancel()
            self._submissions.record(reported.task, reported)

        job = Job(self._client, task, on_report)
        # Weak, so that a job that its worker forgot runs out instead of being held for ever.
        renewal = asyncio.create_task(self._renew(weakref.ref(job), lease_seconds))
        self._held[renewal] = task
        renewal.add_done_callback(self._held.pop)
        return job

    async def _renew(self, reference: "weakref.ref[Job]", lease_seconds: float) -> None:
        while True:
            await asyncio.sleep(lease_seconds / RENEWALS_PER_LEASE)
            if (job := reference()) is None:
                await asyncio.sleep(lease_seconds)  # Until then, closing still gives it back.
                return
            if not await self._heartbeat(job.task):
                job.lost.set()
                return
            del job

    async def _heartbeat(self, task: Task) -> bool:
        try:
            await self._client.heartbeat(task.id, attempt=task.attempt)
        except (Unavailable, Internal):
            return True  # The server's trouble says nothing about the claim.
        except Refusal:
            return False
        return True
