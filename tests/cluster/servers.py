"""An operator's own servers, on loopback: three NATS nodes, and Postgres with a replica."""

import asyncio
import contextlib
import dataclasses
import json
import shutil
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Final, Self
from urllib.parse import urlsplit

import asyncpg
import nats.errors

from taskloom_services.foundation.streams import COMMANDS
from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.nats import CONFIG_FILE, Nats
from taskloom_services.local.ports import LOOPBACK, free_port
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import NotWorking
from tests.support import eventually
from tests.support.stack import START_SECONDS, wait_for

NODES: Final = ("nats-1", "nats-2", "nats-3")

_CLUSTER_CONFIG: Final = """
server_name: {name}
ping_interval: "2s"
cluster: {{name: taskloom, listen: "{address}", routes: {routes}, ping_interval: "2s"}}
"""
_SYNCHRONOUS: Final = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"


def free_ports(count: int) -> list[int]:
    ports: list[int] = []
    for _ in range(count):
        ports.append(free_port(avoid=ports))
    return ports


@dataclasses.dataclass(frozen=True)
class NatsCluster:
    nodes: dict[str, Nats]
    children: dict[str, Child]

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, folder: Path) -> AsyncIterator[Self]:
        cluster = cls({}, {})
        ports = iter(free_ports(2 * len(NODES)))
        addresses = {name: f"{LOOPBACK}:{next(ports)}" for name in NODES}
        routes = json.dumps([f"nats-route://{address}" for address in addresses.values()])
        for name, address in addresses.items():
            if cluster.nodes:  # They share the first one's credentials.
                shutil.copytree(folder / NODES[0], folder / name)
            node = await Nats.prepare(folder / name, next(ports), LocalSettings(), print)
            with (node.folder / CONFIG_FILE).open("a") as config:
                config.write(_CLUSTER_CONFIG.format(name=name, address=address, routes=routes))
            cluster.nodes[name] = node
            program = dataclasses.replace(node.server(), name=name)
            cluster.children[name] = Child(program, folder / "logs")
        try:
            for child in cluster.children.values():
                await child.start()
            yield cluster
        finally:
            await asyncio.gather(*(child.kill() for child in cluster.children.values()))

    @property
    def service_settings(self) -> dict[str, object]:
        each = [node.service_settings for node in self.nodes.values()]
        urls = {name: ",".join(s[name] for s in each) for name in ("nats_url", "nats_system_url")}
        return each[0] | urls | {"stream_replicas": len(NODES)}

    async def until_whole(self) -> None:
        """Every node holds a current copy of the commands, so any one can be lost."""

        async def whole() -> bool:
            group = (await self._ask(f"STREAM.INFO.{COMMANDS}")).get("cluster", {})
            current = [copy for copy in group.get("replicas", ()) if copy["current"]]
            return "leader" in group and len(current) == len(NODES) - 1

        await eventually(whole, START_SECONDS)

    async def make_stream_leader(self, node: str) -> None:
        async def leads() -> bool:
            if (await self._ask(f"STREAM.INFO.{COMMANDS}")).get("cluster", {}).get(
                "leader"
            ) == node:
                return True
            await self._ask(f"STREAM.LEADER.STEPDOWN.{COMMANDS}", placement={"preferred": node})
            return False

        await eventually(leads, START_SECONDS)

    async def make_meta_leader(self, node: str) -> None:
        async def leads() -> bool:
            status = await self._request("nats_system_url", "$SYS.REQ.SERVER.PING.JSZ", {})
            if status.get("data", {}).get("meta_cluster", {}).get("leader") == node:
                return True
            placement = {"placement": {"preferred": node}}
            await self._request("nats_system_url", "$JS.API.META.LEADER.STEPDOWN", placement)
            return False

        await eventually(leads, START_SECONDS)

    async def _ask(self, api: str, **fields: object) -> dict:
        return await self._request("nats_url", f"$JS.API.{api}", fields)

    async def _request(self, account: str, subject: str, fields: dict) -> dict:
        """Empty if nobody answers, as in an election."""
        try:
            async with checks.nats_connection(str(self.service_settings[account])) as connection:
                answer = await connection.request(subject, json.dumps(fields).encode(), timeout=0.5)
        except (nats.errors.Error, NotWorking):
            return {}
        return json.loads(answer.data)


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
        connection = await asyncpg.connect(self.urls[server])
        try:
            return await connection.fetchval(statement)
        finally:
            await connection.close()

    async def promote(self) -> None:
        assert await self.value("replica", "SELECT pg_promote()")
        self.in_charge = "replica"
