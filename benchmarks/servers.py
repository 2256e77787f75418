"""The servers that a run is measured on: one Postgres for every side, and `taskloom up`."""

import asyncio
import contextlib
import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from taskloom.connection import connection_file
from taskloom_services.local.status import local_status
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.postgres import Servers


@contextlib.asynccontextmanager
async def shared_postgres() -> AsyncIterator[Servers]:
    """The embedded Postgres with its default settings, fsync included."""
    with tempfile.TemporaryDirectory(prefix="taskloom-bench-") as folder:
        async with Servers.running(Path(folder)) as servers:
            yield servers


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
        environment = clean_environment(TASKLOOM_HOME=folder, TASKLOOM_DATABASE_URL=database_url)
        home = Home(Path(folder), environment)
        await home.up()
        try:
            yield home
        finally:
            await home.run("down")
