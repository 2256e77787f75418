"""Starting programs so that they do not outlive us."""

import asyncio
import contextlib
import ctypes
import os
import pwd
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress

_PR_SET_PDEATHSIG: Final = 1


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """All of it. Secrets go here, because anyone can read a command line."""
    user: pwd.struct_passwd | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    umask: int = -1
    before_start: Callable[[], None] = lambda: None
    fatal_line: re.Pattern[str] | None = None
    """What it logs when it runs on but will never work again. Then it is killed."""


async def spawn(
    program: Program, *, output: int, stdin: int = subprocess.DEVNULL
) -> asyncio.subprocess.Process:
    user = program.user
    try:
        return await asyncio.create_subprocess_exec(
            *program.command,
            cwd=program.folder,
            env=program.environment,
            stdin=stdin,
            stdout=output,
            stderr=subprocess.STDOUT,
            user=user.pw_uid if user else None,
            group=user.pw_gid if user else None,
            extra_groups=[] if user else None,
            umask=program.umask,
            # A terminal's Ctrl-C must reach only us, so that we stop the children in order.
            start_new_session=True,
            preexec_fn=_ending_with_us(program.stop_signal),
        )
    except OSError as error:
        as_user = f" as the user {user.pw_name}" if user else ""
        raise SetupError(f"Cannot run {program.name}{as_user}: {error}.") from error


async def run_to_end(program: Program, stdin: str = "", progress: Progress | None = None) -> str:
    """Run a program that must succeed, and return its output. `progress` hears each line."""
    process = await spawn(program, output=subprocess.PIPE, stdin=subprocess.PIPE)
    assert process.stdin is not None
    assert process.stdout is not None
    lines = []
    try:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        async for line in process.stdout:
            lines.append(line.decode(errors="replace").rstrip())
            if progress:
                progress(lines[-1])
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        await process.wait()
    output = "\n".join(lines).strip()
    if process.returncode:
        raise SetupError(f"{program.name} failed:\n{output}")
    return output


def _ending_with_us(stop_signal: signal.Signals) -> Callable[[], None] | None:
    if sys.platform != "linux":
        return None
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def ask_for_signal() -> None:
        prctl(_PR_SET_PDEATHSIG, int(stop_signal))
        if os.getppid() != parent:
            os._exit(1)

    return ask_for_signal
