"""Copying committed events from the log to NATS."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Final, NoReturn

from nats.aio.client import Client

from taskloom import limits, subjects
from taskloom.messages import json_array, split_by_size
from taskloom.wire import to_json
from taskloom_services.foundation.database import Pool, sql
from taskloom_services.foundation.event_log import read_events
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.writer.decisions.ledger import LoggedEvent

#: After this many in a moment, the next are gathered for one: each delivery wakes every follower.
BUSY_EVENTS: Final = 12
GATHER_SECONDS: Final = 0.025

_BEHIND: Final = sql("writer", "relay_behind")
_RECORD: Final = sql("writer", "relay_record")


class Relay:
    def __init__(self, nats: Client, pool: Pool) -> None:
        self._nats = nats
        self._pool = pool
        self._unpublished: defaultdict[str, list[LoggedEvent]] = defaultdict(list)
        self._filled = asyncio.Event()
        self._unrecorded: dict[str, int] = {}

    def add(self, workspace: str, events: list[LoggedEvent]) -> None:
        if events:
            self._unpublished[workspace] += events
            self._filled.set()

    async def run(self) -> NoReturn:
        lately, since = 0, time.monotonic()
        while True:
            await self._filled.wait()
            self._filled.clear()
            waiting, self._unpublished = self._unpublished, defaultdict(list)
            for workspace, events in waiting.items():
                await self._publish(workspace, events)
            if time.monotonic() - since > GATHER_SECONDS:
                lately, since = 0, time.monotonic()
            lately += sum(map(len, waiting.values()))
            if lately >= BUSY_EVENTS:
                await asyncio.sleep(GATHER_SECONDS)

    async def resume(self, partition: int) -> None:
        """Publish whatever an earlier writer committed and may not have published."""
        for workspace, seq in await self._pool.fetch(_BEHIND, partition):
            while events := await read_events(self._pool, workspace, seq):
                logged = (
                    LoggedEvent(e["data"]["seq"], e["type"], e["subject"], to_json(e))
                    for e in events
                )
                await self._publish(workspace, logged)
                seq = events[-1]["data"]["seq"]

    async def _publish(self, workspace: str, events: Iterable[LoggedEvent]) -> None:
        for event_type, same_type in itertools.groupby(events, lambda event: event.type):
            run = list(same_type)
            bodies = (event.body for event in run)
            for group in split_by_size(bodies, page_bytes(self._nats), limits.PAGE_ITEMS):
                body = json_array(group)
                # One that NATS cannot carry leaves a gap, which subscribers fill from the log.
                if len(body) <= self._nats.max_payload:
                    await self._nats.publish(subjects.events(workspace, event_type), body)
            self._unrecorded[workspace] = run[-1].seq

    async def record(self) -> None:
        positions, self._unrecorded = self._unrecorded, {}
        if positions:
            # Recording comes last: a crash here repeats events, which consumers skip.
            await self._nats.flush()
            await self._nats.flush()  # The first one's ping can overtake what nats-py buffered.
            await self._pool.execute(_RECORD, list(positions), list(positions.values()))
