"""Running git: with no shell, no hook and no question, and for a bounded time."""

import asyncio
import contextlib
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final, NamedTuple, Self

from taskloom import limits
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.foundation import locks

TIMEOUT_SECONDS: Final = 600
OUTPUT_BYTES: Final = 64 * limits.MIB
COMPLAINT_BYTES: Final = 2 * limits.KIB
ANY_STATUS: Final = range(-signal.NSIG, 256)

#: These keep the user's configuration from failing, stalling or widening what we do.
_SETTINGS: Final = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
#: Set when we are started from a hook or an alias. They would aim us at the user's checkout.
_LOCATIONS: Final = frozenset(
    {"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}
)


class Output(NamedTuple):
    status: int
    text: str
    complaint: str
    cut: bool


@dataclass(frozen=True)
class Git:
    """`await git("rev-parse", "HEAD")` gives what git printed, or raises GitError."""

    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    attended: bool = False
    """Whether git may ask at the terminal, as for a passphrase."""

    def setting(self, **variables: str) -> Self:
        return replace(self, variables={**self.variables, **variables})

    async def __call__(self, *arguments: str, stdin: str = "") -> str:
        return (await self.run(*arguments, stdin=stdin)).text.removesuffix("\n")

    async def names(self, command: str, *arguments: str) -> list[str]:
        """The file names that a command lists, whatever characters they have."""
        output = await self.run(command, "-z", *arguments, accept=(0, 1))
        return output.text.split("\0")[:-1]

    async def resolve(self, revision: str, kind: str = "commit") -> str | None:
        arguments = ("--quiet", "--verify", "--end-of-options", f"{revision}^{{{kind}}}")
        output = await self.run("rev-parse", *arguments, accept=ANY_STATUS)
        return output.text.strip() if output.status == 0 else None

    async def contains(self, commit: str, ancestor: str) -> bool:
        output = await self.run("merge-base", "--is-ancestor", ancestor, commit, accept=(0, 1))
        return output.status == 0

    async def run(
        self,
        *arguments: str,
        stdin: str = "",
        accept: Collection[int] = (0,),
        most_bytes: int | None = None,
    ) -> Output:
        """Given `most_bytes`, git is stopped once it has printed more, and the output is `cut`."""
        process = await self._start(arguments)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                output = await self._converse(process, stdin, most_bytes or OUTPUT_BYTES)
        except TimeoutError:
            raise GitError(f"git {arguments[0]} took over {TIMEOUT_SECONDS} seconds.") from None
        finally:
            self._stop(process)
            await process.wait()
        if output.cut and most_bytes is None:
            raise GitError(f"git {arguments[0]} printed over {OUTPUT_BYTES // limits.MIB} MiB.")
        if output.status not in accept and not output.cut:
            raise GitError(f"git {arguments[0]} failed in {self.folder}: {output.complaint}")
        return output

    async def _start(self, arguments: tuple[str, ...]) -> Process:
        # Git runs filters that an agent can configure, and those must not see our token.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in _LOCATIONS and not name.startswith("TASKLOOM_")
        }
        ours = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": str(int(self.attended))}
        try:
            return await asyncio.create_subprocess_exec(
                "git",
                *(part for setting in _SETTINGS for part in ("-c", setting)),
                *arguments,
                cwd=self.folder,
                env={**inherited, **ours, **self.variables},
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                pass_fds=locks.held.get(),
                start_new_session=not self.attended,
            )
        except OSError as error:
            message = f"Cannot run git in {self.folder}: {error.strerror}."
            raise GitError(message, "Check that git is installed and the folder exists.") from error

    async def _converse(self, process: Process, stdin: str, most_bytes: int) -> Output:
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        with contextlib.suppress(ConnectionError, RuntimeError):  # Git may have exited already.
            process.stdin.write(os.fsencode(stdin))
        process.stdin.close()

        async def read(stream: asyncio.StreamReader) -> bytes:
            kept = bytearray()
            while chunk := await stream.read(64 * limits.KIB):
                kept += chunk[: most_bytes + 1 - len(kept)]
                if len(kept) > most_bytes:
                    self._stop(process)
            return bytes(kept)

        printed, errors = await asyncio.gather(read(process.stdout), read(process.stderr))
        complaint = errors[-COMPLAINT_BYTES:].decode(errors="replace").strip()
        text = os.fsdecode(printed[:most_bytes])
        return Output(await process.wait(), text, complaint, len(printed) > most_bytes)

    def _stop(self, process: Process) -> None:
        # Not SIGKILL: git removes its lock files on this one.
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                (os.kill if self.attended else os.killpg)(process.pid, signal.SIGTERM)


def printable(text: str) -> str:
    """Git's output as text that can be stored and sent, where its bytes were not UTF-8."""
    return os.fsencode(text).decode(errors="replace").replace("\0", "\ufffd")
