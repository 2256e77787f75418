"""What `taskloom backup` does."""

import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final

from taskloom_services.foundation.files import replacing, try_lock
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress, checks
from taskloom_services.local.backups.tools import Tools, running
from taskloom_services.local.home import Home
from taskloom_services.local.postgres import DATA_FOLDER, Postgres
from taskloom_services.local.settings import LocalSettings

#: Boards are rebuilt from the log, and a sign-out must not be undone.
_LEFT_OUT: Final = ("board*", "browser_passes")
_IS_TASKLOOMS: Final = "SELECT to_regclass('public.event_runs') IS NOT NULL"


async def back_up(path: Path, settings: LocalSettings, progress: Progress) -> None:
    """pg_dump reads one snapshot, so the file is the whole server as of one commit."""
    async with _database(settings, progress) as url:
        async with checks.postgres_connection(url) as connection:
            if not await connection.fetchval(_IS_TASKLOOMS):
                raise SetupError(f"{checks.without_credentials(url)} has no Taskloom data.")
        tools = await Tools.fetch(settings, progress)
        left_out = (f"--exclude-table-data=public.{each}" for each in _LEFT_OUT)
        with replacing(path) as draft:
            options = ("--format=custom", "--compress=gzip:1", *left_out, f"--file={draft}")
            await tools.run("pg_dump", *options, url=url)


@contextlib.asynccontextmanager
async def _database(settings: LocalSettings, progress: Progress) -> AsyncIterator[str]:
    if settings.database_url:
        yield settings.dsn
        return
    home = Home(settings.home)
    record = home.running()
    named = os.environ.get("TASKLOOM_URL", "").rstrip("/")
    if named and named != (record and record.summary and record.summary.url):
        raise SetupError(
            f"TASKLOOM_URL names {named}, and this would save the server of {home.folder} instead. "
            "Set TASKLOOM_DATABASE_URL to the database that you mean, or unset TASKLOOM_URL."
        )
    if not (home.postgres / DATA_FOLDER).exists() or (record and "postgres" not in record.children):
        raise SetupError(
            f"There is no embedded database in use in {home.folder}. "
            "Run this where the server runs, with its TASKLOOM_HOME or TASKLOOM_DATABASE_URL."
        )
    if record:
        tools = await Tools.fetch(settings, progress)
        yield Postgres(home.postgres, tools.programs, user=None).url(home.last_ports().postgres)
        return
    with try_lock(home.lock) as held:
        if not held:
            raise SetupError(f"{home.folder} is being started or restored. Try again shortly.")
        home.clear_leftovers()
        postgres = await Postgres.prepare(home.postgres, settings, progress)
        async with running(postgres, home.logs) as url:
            yield url
