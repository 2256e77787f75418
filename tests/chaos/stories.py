"""What the clients do. Every story may be crossed by another, so any step may be refused."""

import asyncio
from datetime import UTC, datetime, timedelta

from taskloom.lifecycle import Priority

LEASES = (None, None, 2, 30)
SHORT_LEASE_SECONDS = 0.2
DROPPED_SHARE = 0.02
#: How many dropped claims are kept, for their holders to report on when it is too late.
DROPPED_CLAIMS = 20


def landmark(workspace):
    """The id of a task that only this workspace has."""
    return f"only-in-{workspace}"


def claim_on(task):
    """The fields by which a holder speaks of its own attempt."""
    return {"task": task["id"], "attempt": task["attempt"]}


class Crew:
    """A manager and two workers. They share their workspace's tasks with other crews."""

    def __init__(self, workspace, strangers, manager, workers, random):
        self._workspace, self._strangers = workspace, strangers
        self._manager, self._workers, self._random = manager, workers, random
        self._dropped = []

    async def play(self):
        stories = {
            self._lone_task: 10,
            self._chain: 4,
            self._plan: 2,
            self._race: 3,
            self._second_thoughts: 2,
            self._bulk: 1,
            self._waiting_claim: 1,
            self._repeat: 1,
            self._hasty_note: 1,
            self._trespass: 1,
        }
        await self._pick(stories)()

    # Ways to bring work in. Each takes a little more from the pool than it adds.

    async def _lone_task(self):
        await self._create()
        await self._take(2)

    async def _chain(self):
        first = await self._create()
        second = await self._create(depends_on=[first])
        last = await self._create(depends_on=[first, second])
        await self._claim(self._worker(), last)
        for _ in range(3):
            await self._take(2)

    async def _plan(self):
        gate, project = await self._create(), self._manager.unique()
        tasks = [
            self._fields()
            | {
                "id": f"{project}-{index}",
                "depends_on_indices": self._random.sample(range(index), min(index, 2)),
            }
            for index in range(self._random.randint(2, 5))
        ]
        await self._manager.command(
            "project.create", task=project, title=self._text(), depends_on=[gate], tasks=tasks
        )
        for _ in range(len(tasks) + 1):
            await self._take(2)

    async def _bulk(self):
        first, worker = self._manager.unique(), self._worker()
        tasks = [self._fields() | {"id": first}, self._fields() | {"depends_on": [first]}]
        tasks += [self._fields() for _ in range(self._random.randint(0, 4))]
        await self._manager.command("task.create_many", tasks=tasks)
        won = await worker.command("task.claim_next", count=len(tasks) + 2, start=True)
        if not (won and won["tasks"]):
            return
        reports = [claim_on(task) | {"summary": self._text()} for task in won["tasks"]]
        if not (done := await worker.command("task.complete_many", tasks=reports)):
            await asyncio.gather(*(self._work(worker, task) for task in won["tasks"]))
            return
        for task in done["submitted_tasks"]:
            await self._manager.command("task.approve", task=task, feedback=self._text())

    async def _race(self):
        task = await self._create(task=self._manager.unique())
        await asyncio.gather(*(self._claim(worker, task) for worker in self._workers))

    async def _second_thoughts(self):
        gate = await self._create()
        task = await self._create(depends_on=[gate], until="settled")
        await self._manager.command("task.update", task=task, title=self._text())
        await self._manager.command(
            "task.update", task=task, title=self._text(), expected_version=2
        )
        await self._manager.command("task.cancel", task=gate, reason=self._text())
        await self._take(2)

    async def _waiting_claim(self):
        await asyncio.gather(self._take(1, wait_seconds=0.2, lease_seconds=30), self._create())

    async def _repeat(self):
        request = self._manager.request("task.create", **self._fields())
        await self._manager.send(request)
        await self._take(2)
        await self._manager.send(request)

    async def _hasty_note(self):
        deadline = datetime.now(UTC) + timedelta(seconds=0.1)
        await self._worker().command(
            "task.note", task=landmark(self._workspace), text=self._text(), deadline=deadline
        )

    async def _trespass(self):
        task = landmark(self._random.choice(self._strangers))
        await self._manager.command("task.note", task=task, text=self._text())

    # Ways to deal with a task that one holds

    async def _work(self, worker, task):
        held = claim_on(task)
        if task["status"] == "claimed":
            await worker.command("task.start", **held)
        endings = {
            self._complete: 60,
            self._report_progress: 20,
            self._go_through_review: 8,
            self._fail_and_retry: 3,
            self._block_and_unblock: 3,
            self._release: 3,
        }
        await self._pick(endings)(worker, held)

    async def _complete(self, worker, held):
        done = await worker.command("task.complete", summary=self._text(), **held)
        if done and done["task"].get("status") == "in_review":  # It was rejected once.
            await self._manager.command("task.approve", feedback=self._text(), **held)

    async def _report_progress(self, worker, held):
        await worker.command("task.note", text=self._text(), **held)
        await worker.command("task.heartbeat", **held)
        await self._complete(worker, held)

    async def _go_through_review(self, worker, held):
        while await worker.command("task.submit", summary=self._text(), **held):
            verdict = self._pick({"task.approve": 2, "task.reject": 1})
            await self._manager.command(verdict, feedback=self._text(), **held)
            if verdict == "task.approve":
                return

    async def _fail_and_retry(self, worker, held):
        if await worker.command("task.fail", reason=self._text(), **held):
            await worker.command("task.retry", task=held["task"])

    async def _block_and_unblock(self, worker, held):
        if await worker.command("task.block", reason=self._text(), **held):
            await worker.command("task.unblock", task=held["task"])

    async def _release(self, worker, held):
        await worker.command("task.release", reason=self._text(), **held)

    async def _drop_a_claim(self, worker):
        """Let a lease run out, and report on one that ran out earlier."""
        won = await worker.command("task.claim_next", start=True, lease_seconds=SHORT_LEASE_SECONDS)
        self._dropped += [(worker, task) for task in won["tasks"]] if won else []
        if len(self._dropped) > DROPPED_CLAIMS:
            await self._work(*self._dropped.pop(0))

    # Steps

    async def _create(self, **fields):
        created = await self._manager.command("task.create", **self._fields(), **fields)
        return created["task"]["id"] if created else "refused"

    async def _claim(self, worker, task):
        if won := await worker.command("task.claim", task=task, **self._claim_options()):
            await self._work(worker, won["task"])

    async def _take(self, count, **options):
        worker = self._worker()
        if self._random.random() < DROPPED_SHARE:
            await self._drop_a_claim(worker)
        won = await worker.command(
            "task.claim_next", count=count, **self._claim_options() | options
        )
        await asyncio.gather(*(self._work(worker, task) for task in won["tasks"]) if won else ())

    def _claim_options(self):
        return {"start": self._random.random() < 0.7, "lease_seconds": self._random.choice(LEASES)}

    def _fields(self):
        return {"title": self._text(), "priority": self._random.choice(list(Priority))}

    def _text(self):
        """No two are alike, and each names its workspace, so the checker can trace it."""
        return f"{self._workspace} {self._manager.unique()}"

    def _worker(self):
        return self._random.choice(self._workers)

    def _pick(self, weights):
        return self._random.choices(list(weights), weights.values())[0]
