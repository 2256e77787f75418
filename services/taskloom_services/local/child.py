"""A long-running child process and its log."""

import asyncio
import os
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Final

from taskloom_services.foundation.processes.identity import ask_to_end, kill_tree
from taskloom_services.local.logfile import LogFile
from taskloom_services.local.program import Program, spawn

STOP_SECONDS: Final = 15


class Child:
    """It can be started again after it has ended."""

    def __init__(self, program: Program, logs: Path) -> None:
        self.program = program
        self.log = LogFile(logs / f"{program.name}.log")
        self._process: asyncio.subprocess.Process | None = None

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        return self._process.pid if self._process and self._process.returncode is None else None

    async def start(self) -> None:
        assert self.pid is None, self.program.name
        self.program.before_start()
        doomed: Future[None] = Future()
        output = self.log.open_pipe(partial(self._hear, doomed))
        try:
            process = self._process = await spawn(self.program, output=output)
        finally:
            os.close(output)
        doomed.add_done_callback(lambda _: kill_tree(process.pid))

    async def wait(self) -> str:
        """Wait for its end, and say how that came."""
        assert self._process is not None, self.program.name
        status = await self._process.wait()
        await asyncio.to_thread(self.log.drain)
        if status < 0:
            return f"{self.program.name} was ended by signal {-status}"
        return f"{self.program.name} exited with status {status}"

    async def stop(self) -> None:
        """Ask it to end, and kill it if it will not."""
        if self.pid is None:
            return
        ask_to_end(self.pid, self.program.stop_signal)
        try:
            await asyncio.wait_for(self.wait(), STOP_SECONDS)
        except TimeoutError:
            await self.kill()

    async def kill(self) -> None:
        if self.pid is None:
            return
        kill_tree(self.pid)
        await self.wait()

    def last_words(self) -> str:
        lines = "".join(f"  {line}\n" for line in tuple(self.log.recent))
        return f"{lines}The full log is {self.log.path}."

    def _hear(self, doomed: Future[None], line: str) -> None:
        """In the log's thread, and perhaps before we know the process."""
        fatal = self.program.fatal_line
        if fatal and fatal.search(line) and not doomed.done():
            doomed.set_result(None)
