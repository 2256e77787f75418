"""Running the user's command under the watchdog."""

import contextlib
import secrets
from collections.abc import AsyncIterator, Mapping, Sequence

import click
import psutil

from taskloom_services.cli.runner.watchdog import Watchdog
from taskloom_services.foundation.processes.command import CannotRun, Process, Tail
from taskloom_services.foundation.processes.tree import MARK_VARIABLE, ProcessTree


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str],
    environment: Mapping[str, str],
    brief: str,
    output: Tail,
    watchdog: Watchdog,
) -> AsyncIterator[Process]:
    """Start the command. On leaving, neither it nor anything that it started is left."""
    mark, strangers = secrets.token_hex(8), frozenset(psutil.pids())
    marked = {**environment, MARK_VARIABLE: mark}
    try:
        process = await Process.start(command, marked, brief, output.add)
    except CannotRun as error:
        raise click.ClickException(str(error)) from error
    tree = ProcessTree(process.pid, mark, strangers)
    with watchdog.guarding(tree):
        try:
            yield process
        finally:
            await tree.end()
            await process.finish()
