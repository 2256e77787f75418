"""The servers that a run is measured on: one Postgres for every side, and `taskloom up`."""

import asyncio
import contextlib
import json
import os
import secrets
import sysconfig
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taskloom.connection import connection_file
from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.ports import free_port
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.status import local_status
from taskloom_services.local.waiting import until_working

TASKLOOM = Path(sysconfig.get_path("scripts")) / "taskloom"


@dataclass(frozen=True)
class SharedPostgres:
    postgres: Postgres
    port: int
    pid: int

    @contextlib.asynccontextmanager
    async def database(self) -> AsyncIterator[str]:
        """A new database, with no write of an earlier run left to flush."""
        name = f"bench_{secrets.token_hex(6)}"
        async with checks.postgres_connection(self.postgres.url(self.port)) as admin:
            await admin.execute(f"CREATE DATABASE {name}")
            await admin.execute("CHECKPOINT")
            try:
                yield self.postgres.url(self.port, name)
            finally:
                await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextlib.asynccontextmanager
async def shared_postgres() -> AsyncIterator[SharedPostgres]:
    """The embedded Postgres with its default settings, fsync included."""
    with tempfile.TemporaryDirectory(prefix="taskloom-bench-") as folder:
        postgres = await Postgres.prepare(Path(folder, "postgres"), LocalSettings(), print)
        port = free_port()
        child = Child(postgres.server(port), Path(folder, "logs"))
        await child.start()
        try:
            await until_working(partial(checks.check_postgres, postgres.url(port)), seconds=60)
            yield SharedPostgres(postgres, port, child.pid)
        finally:
            await child.stop()


@dataclass(frozen=True)
class Home:
    folder: Path
    environment: dict[str, str]

    async def run(self, *arguments: str) -> bytes:
        process = await asyncio.create_subprocess_exec(
            TASKLOOM,
            *arguments,
            env=self.environment,
            cwd=self.folder,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, errors = await process.communicate()
        if process.returncode:
            raise RuntimeError(f"taskloom {' '.join(arguments)} failed:\n{errors.decode()}")
        return output

    async def up(self) -> None:
        await self.run("up", "--detach", "--port", "0")

    @property
    def pids(self) -> dict[str, int]:
        """Of the servers and services that `up` runs."""
        processes = local_status(self.folder)["processes"]
        return {each["name"]: each["pid"] for each in processes if each["name"] != "supervisor"}

    @property
    def connection(self) -> dict[str, str]:
        return json.loads(connection_file(self.folder).read_text())


@contextlib.asynccontextmanager
async def taskloom_up(database_url: str = "") -> AsyncIterator[Home]:
    """A server with default settings, on the given database or on its own."""
    with tempfile.TemporaryDirectory(prefix="taskloom-bench-") as folder:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TASKLOOM_")}
        ours = {"TASKLOOM_HOME": folder, "TASKLOOM_DATABASE_URL": database_url}
        home = Home(Path(folder), inherited | ours)
        await home.up()
        try:
            yield home
        finally:
            await home.run("down")
