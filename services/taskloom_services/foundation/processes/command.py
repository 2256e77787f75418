"""One run of a user's command for a task, the same under `taskloom work` and in a session."""

import asyncio
import contextlib
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Final, Self

from taskloom import limits, tls
from taskloom_services.foundation.text import clean_output

TAIL_BYTES: Final = 4 * limits.KIB
DRAIN_SECONDS: Final = 1.0

#: The events with which an attempt ends, and the word for each ending.
ENDINGS: Final = {
    "task.completed": "completed",
    "task.submitted": "in_review",
    "task.failed": "failed",
    "task.blocked": "blocked",
    "task.released": "released",
    "task.cancelled": "cancelled",
}


class CannotRun(Exception):
    """The message names the program and the cause."""


def task_variables(task: str, url: str, token: str, attempt: int | None = None) -> dict[str, str]:
    variables = {"TASKLOOM_TASK": task, "TASKLOOM_URL": url, "TASKLOOM_TOKEN": token}
    variables |= tls.variables()
    return variables if attempt is None else variables | {"TASKLOOM_ATTEMPT": str(attempt)}


def describe_exit(status: int | None) -> str:
    if status is not None and status < 0:
        return f"The command was ended by signal {-status} ({signal.strsignal(-status)})."
    return f"The command exited with status {status}."


class Tail:
    """The end of what a command printed."""

    def __init__(self) -> None:
        self._bytes = b""
        self._cut = False

    def add(self, data: bytes) -> None:
        self._cut |= len(self._bytes) + len(data) > TAIL_BYTES
        self._bytes = (self._bytes + data)[-TAIL_BYTES:]

    @property
    def text(self) -> str:
        text = clean_output(self._bytes.decode(errors="replace")).strip()
        return f"…{text}" if self._cut else text

    def explain(self, status: int | None) -> str:
        """The reason to give for a failure."""
        return f"{describe_exit(status)}\n{self.text}".strip()


class Process(asyncio.SubprocessProtocol):
    """A protocol, because `asyncio.subprocess` waits for pipes that a descendant may hold open."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, hear: Callable[[bytes], None]) -> None:
        self.exited = asyncio.Event()
        self._drained = asyncio.Event()
        self._hear = hear

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        environment: Mapping[str, str],
        text: str,
        hear: Callable[[bytes], None],
        folder: str | None = None,
    ) -> Self:
        """Start it in a session of its own, with `text` as its input. `hear` gets its output."""
        # A file, not a pipe: nothing then depends on whether the command reads it.
        with tempfile.TemporaryFile() as standard_input:
            standard_input.write(text.encode())
            standard_input.seek(0)
            return await cls.spawn(command, environment, hear, folder, standard_input.fileno())

    @classmethod
    async def spawn(
        cls,
        command: Sequence[str],
        environment: Mapping[str, str],
        hear: Callable[[bytes], None],
        folder: str | None,
        stdin: int,
        stdout: int | None = None,
    ) -> Self:
        """With `stdout` given, `hear` gets only the standard error."""
        try:
            transport, process = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(hear),
                *command,
                stdin=stdin,
                stdout=subprocess.PIPE if stdout is None else stdout,
                stderr=subprocess.STDOUT if stdout is None else subprocess.PIPE,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise CannotRun(
                f"Cannot run {command[0]}: {error.strerror}. If it is a script, check its #! line."
            ) from error
        process._transport = transport
        return process

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def status(self) -> int | None:
        return self._transport.get_returncode()

    async def finish(self) -> None:
        """Take the rest of its output, once its tree has been ended."""
        with contextlib.closing(self._transport), contextlib.suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await self.exited.wait()
                await self._drained.wait()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._hear(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._drained.set()

    def process_exited(self) -> None:
        self.exited.set()
