"""Backing a server up, and restoring it."""

import signal
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from taskloom.errors import Refusal
from taskloom_services.cli import output
from taskloom_services.cli.setup_errors import refusing_setup_errors
from taskloom_services.local import Progress

if TYPE_CHECKING:
    from taskloom_services.local.settings import LocalSettings

_Result = TypeVar("_Result")


@output.command("taskloom backup taskloom.backup")
@click.argument("file", type=click.Path(dir_okay=False, resolve_path=True, path_type=Path))
def backup(file: Path) -> None:
    """Save the whole database to a file, while the server runs or not.

    It is the database of TASKLOOM_DATABASE_URL, else that of the home.
    """
    from taskloom_services.local.backups.backup import back_up

    if file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a regular file.", "A backup takes its file's place whole.")
    _run(back_up, file)
    size = file.stat().st_size
    line = output.success(f"Backed up to {file} ({size / 1000:,.0f} kB).")
    output.show({"file": str(file), "bytes": size}, lambda _: [line])


@output.command("taskloom restore taskloom.backup")
@click.argument("file", type=click.Path(resolve_path=True, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty home from a backup. It overwrites nothing.

    With TASKLOOM_DATABASE_URL it fills that database, which must be empty too.
    """
    from taskloom_services.local.backups import restore as restoring

    workspaces = _run(restoring.restore, file)
    line = output.success(f"Restored: {', '.join(workspaces)}.")
    output.show({"workspaces": workspaces}, lambda _: [line])
    output.advise(
        "Next: `taskloom up`, or start your services. Agents are paused until `taskloom resume`."
    )


def _run(
    job: Callable[[Path, "LocalSettings", Progress], Awaitable[_Result]], file: Path
) -> _Result:
    import asyncio

    from taskloom_services.local.settings import LocalSettings

    async def work() -> _Result:
        return await job(file, LocalSettings.from_environment(), output.advise)

    # As on Ctrl-C, so that what is half made is cleared away.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        with refusing_setup_errors():
            return asyncio.run(work())
    except OSError as error:
        raise Refusal(f"Cannot use {error.filename or file}: {error.strerror}.") from error
