"""Putting rejected tasks back in the pool, when whatever did the work has moved on."""

import contextlib
import weakref
from collections import OrderedDict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final, NamedTuple, cast

from taskloom import limits
from taskloom.errors import (
    ClaimLost,
    Forbidden,
    InvalidTransition,
    NotAssignee,
    WrongSession,
)
from taskloom.lifecycle import Status
from taskloom.options import Pool, TaskFilters
from taskloom.task import Task

if TYPE_CHECKING:
    from taskloom.client import Client

#: An older submission that is rejected returns when its lease ends.
SUBMISSIONS_REMEMBERED: Final = 10_000


async def in_progress(client: "Client", actor: str, pool: Pool) -> list[Task]:
    """The tasks of this pool that the actor has in progress."""
    filters = cast("TaskFilters", {name: value for name, value in pool.items() if value})
    filters |= {"status": Status.IN_PROGRESS, "assignee": actor, "limit": limits.PAGE_ITEMS}
    tasks: list[Task] = []
    while True:
        page = await client.list(**filters)
        tasks += page.tasks
        if page.cursor is None:
            return tasks
        filters["cursor"] = page.cursor


async def requeue(client: "Client", task: Task) -> None:
    """End a rejected attempt. Of those who race to, one does, and never the attempt after it."""
    with contextlib.suppress(ClaimLost, InvalidTransition, NotAssignee, WrongSession, Forbidden):
        await client.release(task.id, attempt=task.attempt, hand_to=task.assigned_to)


class _Submission(NamedTuple):
    attempt: int
    job: "weakref.ref[object] | None"
    """None once its loop has asked for the next job."""

    @property
    def is_left_behind(self) -> bool:
        return self.job is None or self.job() is None


class Submissions:
    """The work that one client's jobs handed in for review."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._by_task: OrderedDict[str, _Submission] = OrderedDict()
        self._actor: str | None = None

    def __bool__(self) -> bool:
        return bool(self._by_task)

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_task)

    def record(self, task: Task, job: object) -> None:
        self._by_task.pop(task.id, None)
        if task.status is Status.IN_REVIEW:
            self._actor = task.assignee
            self._by_task[task.id] = _Submission(task.attempt, weakref.ref(job))
            if len(self._by_task) > SUBMISSIONS_REMEMBERED:
                self._by_task.popitem(last=False)

    def leave_behind(self, task: Task) -> None:
        """Dropping alone would not do: a loop's variable keeps its last job alive."""
        submission = self._by_task.get(task.id)
        if submission and submission.attempt == task.attempt:
            self._by_task[task.id] = _Submission(task.attempt, None)

    async def requeue_rejected(self, pool: Pool) -> None:
        # Read first: in a list from before its submission, an attempt is in progress too.
        left = {name: each.attempt for name, each in self._by_task.items() if each.is_left_behind}
        if not left or self._actor is None:
            return
        for task in await in_progress(self._client, self._actor, pool):
            if left.get(task.id) == task.attempt:
                await requeue(self._client, task)
