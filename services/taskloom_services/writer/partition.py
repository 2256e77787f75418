"""One partition's writer. Each workspace in use has a lane, so that none waits for another."""

import asyncio
from typing import NoReturn

from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom_services.foundation.concurrency import jobs
from taskloom_services.writer import mail
from taskloom_services.writer.fence import PULSE_SECONDS, Fence
from taskloom_services.writer.lane import Lane, Shared
from taskloom_services.writer.relay import Relay
from taskloom_services.writer.store import Cache
from taskloom_services.writer.uptime import Uptime


class PartitionWriter:
    def __init__(self, partition: int, fence: Fence, nats: Client, relay: Relay) -> None:
        self._fence = fence
        self._shared = Shared(partition, fence.pool, nats, relay, Cache(), Uptime())
        self._lanes: dict[str, Lane] = {}
        self._unstarted = asyncio.Queue[str]()
        self._finishing = False

    async def receive(self, message: Msg) -> None:
        """Never waits for room, because every workspace's messages arrive through here."""
        if self._finishing:
            return
        workspace = mail.workspace_of(message, self._shared.partition)
        if workspace not in self._lanes:
            self._lanes[workspace] = Lane(workspace, self._shared)
            self._unstarted.put_nowait(workspace)
        inbox = self._lanes[workspace].inbox
        if inbox.is_full:
            await mail.turn_away(self._shared.nats, self._shared.partition, message)
        else:
            inbox.put(message)

    def note_break(self) -> None:
        """Heartbeats could not come through, so no lease may run out for lack of them."""
        self._shared.uptime.note_break()

    async def run(self) -> None:
        async with jobs() as group:
            group.create_task(self._pulse())
            while True:
                group.create_task(self._serve(await self._unstarted.get()))

    async def finish(self) -> None:
        """Answer the batches in hand, and publish their events. The stream keeps the rest."""
        self._finishing = True
        lanes = list(self._lanes.values())
        for lane in lanes:
            lane.inbox.clear()
        for lane in lanes:
            await lane.idle.wait()
        relay = self._shared.relay
        await relay.record()
        await relay.resume(self._shared.partition)
        await relay.record()

    async def _serve(self, workspace: str) -> None:
        lane = self._lanes[workspace]
        while lane.inbox:
            await lane.run_until_idle()
        del self._lanes[workspace]

    async def _pulse(self) -> NoReturn:
        while True:
            await self._fence.pulse()
            self._shared.uptime.since()
            await asyncio.sleep(PULSE_SECONDS)
