"""The embedded Postgres, with a new database for whoever asks."""

import contextlib
import itertools
import shutil
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.ports import free_port
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.settings import LocalSettings
from tests.support.waiting import wait_for

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Servers:
    """The one Postgres that all stacks share."""

    postgres: Postgres
    port: int
    child: Child

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, folder: Path) -> AsyncIterator[Self]:
        postgres = await Postgres.prepare(folder / "postgres", LocalSettings(), print)
        try:
            async with cls.serving(postgres, free_port(), folder / "logs") as servers:
                yield servers
        finally:
            shutil.rmtree(postgres.data)

    @classmethod
    @contextlib.asynccontextmanager
    async def serving(
        cls, postgres: Postgres, port: int, logs: Path, *options: str
    ) -> AsyncIterator[Self]:
        """For data that the caller has prepared. The options go to `postgres`."""
        program = postgres.server(port)
        child = Child(replace(program, command=[*program.command, *options]), logs)
        await child.start()
        try:
            await wait_for(child, partial(checks.check_postgres, postgres.url(port)))
            yield cls(postgres, port, child)
        finally:
            await child.stop()

    @contextlib.asynccontextmanager
    async def database(self) -> AsyncIterator[str]:
        """The URL of a new, empty database."""
        name = f"test_{next(_numbers)}"
        await self._execute(f"CREATE DATABASE {name}")
        try:
            yield self.postgres.url(self.port, name)
        finally:
            await self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    async def _execute(self, statement: str) -> None:
        async with checks.postgres_connection(self.postgres.url(self.port)) as connection:
            await connection.execute(statement)
