"""An operator's own Postgres, on loopback: a primary and its replica."""

import asyncio
import contextlib
import dataclasses
import shutil
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Final, Self
from urllib.parse import urlsplit

from taskloom_services.foundation import database
from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.ports import LOOPBACK
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.settings import LocalSettings
from tests.support import eventually
from tests.support.ports import free_ports
from tests.support.waiting import wait_for

_SYNCHRONOUS: Final = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"


@dataclasses.dataclass
class PostgresPair:
    """`primary`, whose commits wait for `replica`."""

    urls: dict[str, str]
    children: dict[str, Child]
    in_charge: str = "primary"

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, folder: Path) -> AsyncIterator[Self]:
        first = await Postgres.prepare(folder / "primary", LocalSettings(), print)
        # A copy of a stopped server's folder is a base backup.
        shutil.copytree(first.folder, folder / "replica")
        (folder / "replica" / first.data.name / "standby.signal").touch()
        second = await Postgres.prepare(folder / "replica", LocalSettings(), print)
        pair = cls({}, {})
        ports = free_ports(2)
        settings = ("synchronous_standby_names='*'", f"primary_conninfo='{first.url(ports[0])}'")
        for server, port, setting in zip((first, second), ports, settings, strict=True):
            with (server.data / "postgresql.auto.conf").open("a") as config:
                config.write(f"{setting}\nwal_retrieve_retry_interval=100\n")
            name = server.folder.name
            pair.urls[name] = server.url(port)
            program = dataclasses.replace(server.server(port), name=name)
            pair.children[name] = Child(program, folder / "logs")
        try:
            for child in pair.children.values():
                await child.start()
            await wait_for(pair.children["primary"], partial(checks.check_postgres, pair.url))
            await eventually(partial(pair.value, "primary", _SYNCHRONOUS))
            yield pair
        finally:
            await asyncio.gather(*(child.stop() for child in pair.children.values()))
            for server in (first, second):
                shutil.rmtree(server.data)

    @property
    def url(self) -> str:
        """It names both servers."""
        primary, replica = (urlsplit(url) for url in self.urls.values())
        return primary._replace(netloc=f"{primary.netloc},{LOOPBACK}:{replica.port}").geturl()

    @property
    def primary_url(self) -> str:
        return self.urls[self.in_charge]

    async def value(self, server: str, statement: str) -> object:
        async with database.probe(self.urls[server]) as connection:
            return await connection.fetchval(statement)

    async def promote(self) -> None:
        assert await self.value("replica", "SELECT pg_promote()")
        self.in_charge = "replica"
