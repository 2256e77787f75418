"""The `work()` loop: tasks held under a lease that the client renews."""

import asyncio
import time
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Final, TypeVar

from taskloom.errors import Expired, Internal, Refusal, Unavailable
from taskloom.options import Pool
from taskloom.results import Brief, Outcome
from taskloom.rework import Submissions
from taskloom.task import Task

if TYPE_CHECKING:
    from taskloom.client import Client

DEFAULT_LEASE_SECONDS: Final = 60.0
RENEWALS_PER_LEASE: Final = 4
#: Each wait that ends empty costs a commit, but a killed worker's claim lingers for this long.
CLAIM_WAIT_SECONDS: Final = 15.0
OUTLOOK_SECONDS: Final = 0.25
REJECTIONS_SECONDS: Final = 1.0

_Reported = TypeVar("_Reported", bound=Task)


class Job:
    """A task in progress. Its lease is renewed until you report on it or drop the object."""

    def __init__(
        self, client: "Client", task: Task, before_report: "_Hook", on_report: "_Hook"
    ) -> None:
        self._client = client
        self._before_report = before_report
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
        self._before_report(self)
        task = await command
        self.task = task
        self._on_report(self)
        return task


_Hook = Callable[[Job], None]


class _Claims:
    """One loop's claims. Each gives a list, so that a job can be taken out and not kept alive."""

    def __init__(
        self, take: Callable[[float, _Hook], Coroutine[Any, Any, list[Job]]], *, claim_ahead: bool
    ) -> None:
        self._take = take
        self._claim_ahead = claim_ahead
        self._ahead: asyncio.Task[list[Job]] | None = None
        self._standing_at: str | None = None
        self.look_for_rejections_at = 0.0

    async def next(self, wait: float) -> list[Job]:
        ahead, self._ahead, self._standing_at = self._ahead, None, None
        jobs = await (ahead or self._take(wait, self._before_report))
        if jobs and self._claim_ahead:
            self._standing_at = jobs[0].id
        return jobs

    def leave(self) -> list[Task]:
        """End the loop, and tell what it had claimed ahead. A claim under way withdraws itself."""
        ahead, self._ahead, self._standing_at = self._ahead, None, None
        if ahead is None or ahead.cancel() or ahead.cancelled() or ahead.exception():
            return []
        return [job.task for job in ahead.result()]

    def _before_report(self, job: Job) -> None:
        if job.id == self._standing_at:
            self._standing_at = None
            # It starts once the report is queued, and before that is sent.
            self._ahead = asyncio.create_task(self._take(0, self._before_report))


class Jobs:
    """A client's jobs, and their renewals."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._held: dict[asyncio.Task[None], Task] = {}
        """The tasks that have not been reported on, each under its renewal."""
        self._submissions = Submissions(client)

    async def claim(
        self, pool: Pool, lease_seconds: float, *, until_done: bool, claim_ahead: bool
    ) -> AsyncGenerator[Job, None]:
        claims = _Claims(partial(self._take, pool, lease_seconds), claim_ahead=claim_ahead)
        try:
            while jobs := await self._next(claims, pool, until_done):
                task = jobs[0].task
                yield jobs.pop()
                self._submissions.leave_behind(task)
        finally:
            await self.give_back(claims.leave())

    async def _next(self, claims: _Claims, pool: Pool, until_done: bool) -> list[Job]:
        """Empty only when all is done."""
        wait = 0 if until_done else CLAIM_WAIT_SECONDS
        while True:
            try:
                if self._submissions:
                    wait = min(wait, REJECTIONS_SECONDS)
                    if time.monotonic() >= claims.look_for_rejections_at:
                        await self._submissions.requeue_rejected(pool)
                        claims.look_for_rejections_at = time.monotonic() + REJECTIONS_SECONDS
                if jobs := await claims.next(wait):
                    return jobs
                if until_done:
                    await self._submissions.requeue_rejected(pool)
                    if not await self._more_may_come(pool):
                        return []
                    wait = OUTLOOK_SECONDS
            except (Expired, Unavailable):
                if self._client.closed:  # Otherwise a worker outlasts an outage.
                    raise

    async def _take(
        self, pool: Pool, lease_seconds: float, wait: float, before_report: _Hook
    ) -> list[Job]:
        tasks = await self._client.claim_next(
            start=True, lease_seconds=lease_seconds, wait_seconds=wait, **pool
        )
        return [self._open(task, lease_seconds, before_report) for task in tasks]

    async def _more_may_come(self, pool: Pool) -> bool:
        outlook = await self._client.outlook(**pool)
        # Another worker may be dead. Our own jobs may be waiting for this loop to end.
        own = {*(task.id for task in self._held.values()), *self._submissions}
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

    def _open(self, task: Task, lease_seconds: float, before_report: _Hook) -> Job:
        def on_report(reported: Job) -> None:
            renewal.cancel()
            self._submissions.record(reported.task, reported)

        job = Job(self._client, task, before_report, on_report)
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
