"""The supervisor's children: keeping them running, and on record."""

import asyncio
import contextlib
import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final, NoReturn

from taskloom_services.foundation.processes.identity import Identity
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress
from taskloom_services.local.child import Child
from taskloom_services.local.home import Home, Record, Summary
from taskloom_services.local.logfile import LogFile
from taskloom_services.local.program import Program

RESTART_SECONDS: Final = (0.1, 10.0)
STABLE_SECONDS: Final = 30
#: More than one, because a killed Postgres holds its shared memory for a moment longer.
FIRST_START_TRIES: Final = 3


class Family:
    def __init__(self, home: Home, progress: Progress) -> None:
        supervisor = Identity.of(os.getpid())
        assert supervisor is not None
        self._home = home
        self._progress = progress
        self._record = Record(supervisor)
        self._log = LogFile(home.logs / "supervisor.log")
        self.children: list[Child] = []
        home.save_record(self._record)

    async def start(self, programs: Sequence[Program]) -> None:
        """Each will be stopped before those that were started earlier, which it may need."""
        for program in programs:
            self.children.append(Child(program, self._home.logs))
            await self._start(self.children[-1])
            self._home.save_record(self._record)

    async def keep_running(self, child: Child) -> NoReturn:
        name = child.program.name
        shortest, longest = RESTART_SECONDS
        pause = shortest
        while True:
            started = time.monotonic()
            ending = await child.wait()
            restarts = self._record.restarts[name] = self._record.restarts.get(name, 0) + 1
            if self._record.summary is None and restarts >= FIRST_START_TRIES:
                raise SetupError(f"The server did not start: {ending}.\n{child.last_words()}")
            pause = shortest if time.monotonic() - started > STABLE_SECONDS else pause
            report = f"{ending}. It starts again in {pause:g} s."
            self.note(report)
            if self._record.summary:
                self._progress(report)
            await asyncio.sleep(pause)
            pause = min(2 * pause, longest)
            await self._start(child)
            self._try_to_save()

    def declare_ready(self, summary: Summary) -> None:
        self._record.summary = summary
        self._home.save_record(self._record)
        self.note(f"Ready at {summary.url}. {summary.postgres}. {summary.nats}.")

    async def stop(self) -> None:
        self._record.summary = None
        self._try_to_save()
        for child in reversed(self.children):
            await child.stop()
        self.note("Stopped.")

    def note(self, text: str) -> None:
        self._log.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {text}")

    async def _start(self, child: Child) -> None:
        await child.start()
        self._record.children[child.program.name] = Identity.of(child.pid) if child.pid else None

    def _try_to_save(self) -> None:
        with contextlib.suppress(OSError):  # The disk may be full, or the home gone.
            self._home.save_record(self._record)
