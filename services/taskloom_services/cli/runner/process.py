"""One run of the user's command."""

import asyncio
import contextlib
import re
import secrets
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Final

import click
import psutil

from taskloom import limits
from taskloom_services.cli.output import clean
from taskloom_services.cli.runner.process_tree import MARK_VARIABLE, ProcessTree
from taskloom_services.cli.runner.watchdog import Watchdog

TAIL_BYTES: Final = 4 * limits.KIB
DRAIN_SECONDS: Final = 1.0


class Process(asyncio.SubprocessProtocol):
    """A protocol, because `asyncio.subprocess` waits for pipes that a descendant may hold open."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self.status: int | None = None
        self._tail = b""
        self._cut = False

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._cut |= len(self._tail) + len(data) > TAIL_BYTES
        self._tail = (self._tail + data)[-TAIL_BYTES:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    @property
    def output(self) -> str:
        """The end of what it printed, as text that can be stored and shown."""
        text = re.sub(r"\r+\n?", "\n", self._tail.decode(errors="replace"))
        return ("…" if self._cut else "") + clean(text).strip()

    @property
    def ending(self) -> str:
        if self.status is not None and self.status < 0:
            number = -self.status
            return f"The command was ended by signal {number} ({signal.strsignal(number)})."
        return f"The command exited with status {self.status}."


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str], environment: Mapping[str, str], brief: str, watchdog: Watchdog
) -> AsyncIterator[Process]:
    """Start the command. On leaving, neither it nor anything that it started is left."""
    mark, strangers = secrets.token_hex(8), frozenset(psutil.pids())
    transport, process = await _start(command, {**environment, MARK_VARIABLE: mark}, brief)
    tree = ProcessTree(transport.get_pid(), mark, strangers)
    with contextlib.closing(transport), watchdog.guarding(tree):
        try:
            yield process
        finally:
            await tree.end()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    await process.exited.wait()
                    await process.drained.wait()
            process.status = transport.get_returncode()


async def _start(
    command: Sequence[str], environment: Mapping[str, str], brief: str
) -> tuple[asyncio.SubprocessTransport, Process]:
    # A file, not a pipe: nothing then depends on whether the command reads it.
    with tempfile.TemporaryFile() as standard_input:
        standard_input.write(brief.encode())
        standard_input.seek(0)
        try:
            return await asyncio.get_running_loop().subprocess_exec(
                Process,
                *command,
                stdin=standard_input,
                stderr=subprocess.STDOUT,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise click.ClickException(
                f"Cannot run {command[0]}: {error.strerror}. If it is a script, check its #! line."
            ) from error
