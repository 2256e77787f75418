"""Waking the queries that wait for a task."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from taskloom import subjects
from taskloom.wire import from_json


class Watch:
    """Subscribes to a workspace's live events only while somebody waits in it."""

    def __init__(self, connection: Client) -> None:
        self._nats = connection
        self._waiters: dict[str, defaultdict[str, set[asyncio.Event]]] = {}
        self._subscriptions: dict[str, Subscription] = {}

    @contextlib.asynccontextmanager
    async def changes(self, workspace: str, task: str) -> AsyncIterator[asyncio.Event]:
        changed = asyncio.Event()
        is_first = workspace not in self._waiters
        waiters = self._waiters.setdefault(workspace, defaultdict(set))
        waiters[task].add(changed)
        try:
            if is_first:
                subscribing = self._nats.subscribe(subjects.events(workspace), cb=self._wake)
                self._subscriptions[workspace] = await subscribing
            yield changed
        finally:
            waiters[task].discard(changed)
            if not waiters[task]:
                del waiters[task]
            if not waiters:
                del self._waiters[workspace]
                with contextlib.suppress(KeyError, nats.errors.Error):
                    await self._subscriptions.pop(workspace).unsubscribe()

    async def _wake(self, message: Msg) -> None:
        waiters = self._waiters.get(subjects.split_event_subject(message.subject)[0])
        if waiters is None:
            return
        for event in from_json(message.data):
            data = event["data"]
            for task in (
                event["subject"],
                *data.get("unblocked_tasks", ()),
                *data.get("blocked_tasks", ()),
            ):
                for changed in waiters.get(task, ()):
                    changed.set()
