"""What `taskloom restore` does. Until its last step, the home or database stays empty."""

import contextlib
import json
import shutil
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Final

from taskloom.connection import connection_file, token_file
from taskloom.subjects import FIRST_WORKSPACE
from taskloom.tokens import Token
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.files import try_lock
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress, checks
from taskloom_services.local.backups.archive import Archive
from taskloom_services.local.backups.tools import Tools, running
from taskloom_services.local.files import private_folder, write_private
from taskloom_services.local.home import Home
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.settings import LocalSettings

_AFTERWARDS: Final = sql("local.backups", "after_restore")
_HAS_TABLES: Final = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public')"
_ALL_OR_NOTHING: Final = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1")


async def restore(path: Path, settings: LocalSettings, progress: Progress) -> list[str]:
    """Return the names of the workspaces."""
    home = Home(settings.home)
    _refuse_used(home)
    tools = await Tools.fetch(settings, progress)
    archive = Archive(path, tools)
    workspaces = await archive.workspaces()
    with _scratch_folder(home) as scratch:
        script = scratch / "restore.sql"
        await archive.unpack(script)
        async with _empty_database(home, scratch, settings, progress) as url:
            progress("Restoring.")
            keys = _new_admin_keys(home, workspaces)
            options = (*_ALL_OR_NOTHING, "--quiet", "--output=/dev/null", f"--file={script}")
            # Through standard input, because the keys of many workspaces outgrow a command line.
            afterwards = f"\\set keys '{keys}'\n{_AFTERWARDS}"
            await tools.run("psql", *options, "--file=-", url=url, stdin=afterwards)
    return workspaces


def _refuse_used(home: Home) -> None:
    # Old streams would replay commands and events of a future that the backup never had.
    found = [folder for folder in (home.postgres, home.nats) if any(folder.glob("*"))]
    found += filter(Path.exists, [connection_file(home.folder)])
    if found:
        names = ", ".join(path.name for path in found)
        raise SetupError(
            f"{home.folder} already holds a server's data ({names}), and a restore overwrites "
            "nothing. Set TASKLOOM_HOME to an empty folder, or stop the server and move that data "
            "out of the home."
        )


@contextlib.contextmanager
def _scratch_folder(home: Home) -> Iterator[Path]:
    scratch = private_folder(home.folder) / "restore.partial"
    with try_lock(home.lock) as held:
        if not held:
            raise SetupError(f"A server or another restore is using {home.folder}.")
        _refuse_used(home)
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            yield private_folder(scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextlib.asynccontextmanager
async def _empty_database(
    home: Home, scratch: Path, settings: LocalSettings, progress: Progress
) -> AsyncIterator[str]:
    if settings.database_url:
        async with checks.postgres_connection(settings.dsn) as connection:
            if await connection.fetchval(_HAS_TABLES):
                raise SetupError(
                    f"{checks.without_credentials(settings.dsn)} already has tables, and a restore "
                    "overwrites nothing. Make a new database, and start no service on it first."
                )
        yield settings.dsn
        return
    postgres = await Postgres.prepare(scratch / "postgres", settings, progress)
    async with running(postgres, home.logs) as url:
        yield url
    postgres.folder.rename(home.postgres)


def _new_admin_keys(home: Home, workspaces: list[str]) -> str:
    """A backup holds no token, so these are the home's way in. `up` sees to the first workspace."""
    tokens = [Token.generate(name) for name in workspaces if name != FIRST_WORKSPACE]
    for token in tokens:
        write_private(token_file(home.folder, token.workspace), f"{token.text}\n")
    return json.dumps([[token.workspace, token.key, token.secret_hash] for token in tokens])
