"""Running a profile's setup or check command in a worktree."""

import asyncio
import contextlib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from taskloom_services.dispatcher.host.redaction import Redactor
from taskloom_services.foundation.files import replace_file
from taskloom_services.foundation.processes.command import CannotRun, Process, Tail, describe_exit
from taskloom_services.foundation.processes.tree import MARK_VARIABLE, ProcessTree


@dataclass(frozen=True)
class Outcome:
    passed: bool
    ending: str
    """A sentence on how the command ended."""
    output: str = ""
    """Its end, free of secrets and control characters."""

    def __str__(self) -> str:
        return f"{self.ending}\n{self.output}".strip()


async def run_command(
    command: Sequence[str], worktree: Path, environment: Mapping[str, str], seconds: float
) -> Outcome:
    """Afterwards nothing that it started is left, nor anything of a run that a crash cut off."""
    await end_leftovers(worktree)
    mark, tail = secrets.token_hex(8), Tail()
    replace_file(_mark_file(worktree), mark)
    try:
        marked = {**environment, MARK_VARIABLE: mark}
        process = await Process.start(command, marked, "", tail.add, str(worktree))
    except CannotRun as error:
        _mark_file(worktree).unlink()
        return Outcome(False, str(error))
    try:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.exited.wait(), seconds)
        in_time = process.exited.is_set()
    finally:
        await ProcessTree(process.pid, mark).end()
        await process.finish()
        _mark_file(worktree).unlink(missing_ok=True)
    late = f"The command was stopped after {seconds:g} seconds."
    ending = describe_exit(process.status) if in_time else late
    return Outcome(in_time and process.status == 0, ending, Redactor(environment, "")(tail.text))


async def end_leftovers(worktree: Path) -> None:
    """End a command whose dispatcher died while it ran."""
    file = _mark_file(worktree)
    if file.exists():
        await ProcessTree(None, file.read_text()).end()
        file.unlink(missing_ok=True)


def _mark_file(worktree: Path) -> Path:
    return worktree.with_name(f".{worktree.name}.running")
