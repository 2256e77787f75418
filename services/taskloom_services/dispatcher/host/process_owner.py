"""What both runtimes do with the agent's process."""

import asyncio

from taskloom_services.dispatcher.host.runtime import Surroundings
from taskloom_services.foundation.processes.command import Process


class ProcessOwner:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._process: Process | None = None
        self.last_words = ""

    async def vanished(self) -> None:
        await (self._process.exited if self._process else asyncio.Event()).wait()

    async def stop(self) -> None:
        await self._around.custody.end_all()
        if process := self._process:
            await process.finish()
            self._around.transcript.flush()
            self.last_words = self._around.transcript.output.explain(process.status)
        self._process = None

    def _own(self, process: Process) -> None:
        self._process = process
        self._around.custody.take(process.pid)
