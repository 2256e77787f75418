"""The `work()` loop: tasks held under a lease that the client renews."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncGenerator, Awaitable, Iterable, Sequence
from typing import TYPE_CHECKING, Final, TypeVar

from taskloom.errors import Expired, Refusal, Unavailable
from taskloom.options import Pool
from taskloom.results import Brief, Outcome
from taskloom.task import Task

if TYPE_CHECKING:
    from taskloom.client import Client

DEFAULT_LEASE_SECONDS: Final = 60.0
RENEWALS_PER_LEASE: Final = 4
#: Short, because a killed worker's claim goes on waiting in the writer for this long.
CLAIM_WAIT_SECONDS: Final = 5.0
OUTLOOK_SECONDS: Final = 0.25

_Reported = TypeVar("_Reported", bound=Task)


class Job:
    """A task in progress. Its lease is renewed until you report on it or drop the object."""

    def __init__(self, client: "Client", task: Task) -> None:
        self._client = client
        self.task = task
        self.reported = False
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
        self.task, self.reported = task, True
        return task


class Jobs:
    """A client's jobs, and their renewals."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        # Weak, so that a job that its worker forgot runs out instead of being held for ever.
        self._renewals: weakref.WeakKeyDictionary[Job, asyncio.Task[None]] = (
            weakref.WeakKeyDictionary()
        )

    async def claim(
        self, lease_seconds: float, until_done: bool, pool: Pool
    ) -> AsyncGenerator[Job, None]:
        wait = 0 if until_done else CLAIM_WAIT_SECONDS
        while True:
            try:
                tasks = await self._client.claim_next(
                    start=True, lease_seconds=lease_seconds, wait_seconds=wait, **pool
                )
                if until_done and not tasks:
                    outlook = await self._client.outlook(**pool)
                    if not outlook.ready and not outlook.upcoming:
                        return
            except (Expired, Unavailable):
                if self._client.closed:
                    raise
                continue  # A worker outlasts an outage.
            if until_done:
                wait = 0 if tasks else OUTLOOK_SECONDS
            if tasks:
                yield self._open(tasks[0], lease_seconds)

    async def close(self) -> None:
        jobs = dict(self._renewals)
        for renewal in jobs.values():
            renewal.cancel()
        await self.give_back(job.task for job in jobs if not (job.reported or job.lost.is_set()))

    async def give_back(self, tasks: Iterable[Task]) -> None:
        # A worker's release would clear an assignment; a lease that runs out keeps it.
        releases = (
            self._client.release(task.id, attempt=task.attempt)
            for task in tasks
            if not (task.assigned_to and task.lease_seconds)
        )
        await asyncio.gather(*releases, return_exceptions=True)

    def _open(self, task: Task, lease_seconds: float) -> Job:
        job = Job(self._client, task)
        renewal = asyncio.create_task(self._renew(weakref.ref(job), lease_seconds))
        self._renewals[job] = renewal
        weakref.finalize(job, _cancel, renewal).atexit = False
        return job

    async def _renew(self, reference: "weakref.ref[Job]", lease_seconds: float) -> None:
        while True:
            await asyncio.sleep(lease_seconds / RENEWALS_PER_LEASE)
            job = reference()
            if job is None or job.reported or not await self._heartbeat(job):
                return
            del job

    async def _heartbeat(self, job: Job) -> bool:
        try:
            await self._client.heartbeat(job.id, attempt=job.task.attempt)
        except Unavailable:
            return True  # No lease runs out while the server is down.
        except Refusal:
            if not job.reported:
                job.lost.set()
            return False
        return True


def _cancel(renewal: asyncio.Task[None]) -> None:
    # The last reference to a job may be dropped on any thread, and after the loop has closed.
    with contextlib.suppress(RuntimeError):
        renewal.get_loop().call_soon_threadsafe(renewal.cancel)
