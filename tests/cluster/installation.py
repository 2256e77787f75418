"""Taskloom as an operator runs it on several machines: `taskloom serve`, each service twice."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Final, Self

import psutil

from taskloom_services.foundation.settings import Settings
from taskloom_services.local import checks
from taskloom_services.local.admin import ensure_admin
from taskloom_services.local.child import Child
from taskloom_services.local.ports import LOOPBACK, http_url
from taskloom_services.local.services import service_program
from tests.cluster.nats_cluster import NatsCluster
from tests.cluster.postgres_pair import PostgresPair
from tests.support import eventually
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.owners import owners_ports
from tests.support.ports import free_ports
from tests.support.processes import halted_with_children, paused
from tests.support.waiting import START_SECONDS, wait_for

PARTITIONS: Final = 4
#: The services of each process. Every process runs twice, as `NAME-1` and `NAME-2`.
Layout = Mapping[str, Sequence[str]]


@dataclass
class Installation:
    nats: NatsCluster
    postgres: PostgresPair
    settings: dict[str, object]
    processes: dict[str, Child] = field(default_factory=dict)
    services: dict[str, Sequence[str]] = field(default_factory=dict)
    gateways: dict[str, str] = field(default_factory=dict)
    """The URL of each process that has one."""
    token: str = ""
    """The first admin's."""

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, folder: Path, layout: Layout) -> AsyncIterator[Self]:
        async with NatsCluster.running(folder) as nats, PostgresPair.running(folder) as postgres:
            settings = {"database_url": postgres.url, "partitions": PARTITIONS}
            installation = cls(nats, postgres, settings | nats.service_settings)
            ports = iter(free_ports(2 * len(layout)))
            for name, services in layout.items():
                for number in (1, 2):
                    installation._add(folder, f"{name}-{number}", services, next(ports))
            try:
                for child in installation.processes.values():
                    await child.start()
                await installation.until_whole()
                admin = await ensure_admin(Settings(home=folder, **installation.settings))
                installation.token = admin.text
                yield installation
            finally:
                await asyncio.gather(*(child.kill() for child in installation.processes.values()))

    async def until_whole(self) -> None:
        """Until every part does its share again."""
        for name, url in self.gateways.items():
            await wait_for(self.processes[name], partial(checks.check_gateway, url, "/healthz"))
        await eventually(self._all_are_connected, START_SECONDS)
        await eventually(self._writers_share_evenly, START_SECONDS)
        await self.nats.until_whole()

    @contextlib.asynccontextmanager
    async def killed(self, name: str) -> AsyncIterator[None]:
        await self._child(name).kill()
        try:
            yield
        finally:
            await self._child(name).start()

    @contextlib.asynccontextmanager
    async def paused(self, name: str) -> AsyncIterator[None]:
        with paused(*halted_with_children(self._child(name).pid)):
            yield

    @contextlib.asynccontextmanager
    async def deposed(self, name: str) -> AsyncIterator[None]:
        """The primary hangs while its replica is promoted, and wakes none the wiser."""
        async with self.paused(name):
            await self.postgres.promote()
            yield

    def _child(self, name: str) -> Child:
        return (self.processes | self.nats.children | self.postgres.children)[name]

    def _add(self, folder: Path, name: str, services: Sequence[str], port: int) -> None:
        (home := folder / name).mkdir()
        settings = self.settings | {"port": port}
        program = service_program(name, services, home, settings, clean_environment())
        program = replace(program, command=[TASKLOOM, "serve", *services])
        self.processes[name] = Child(program, folder / "logs")
        self.services[name] = services
        if "gateway" in services:
            self.gateways[name] = http_url(LOOPBACK, port)

    def _all_are_connected(self) -> bool:
        """Each service has a connection to NATS."""
        nodes = {node.port for node in self.nats.nodes.values()}
        return all(
            sum(link.raddr.port in nodes for link in _links(child)) >= len(self.services[name])
            for name, child in self.processes.items()
        )

    async def _writers_share_evenly(self) -> bool:
        owners = await owners_ports(self.postgres.primary_url)
        writers = (self.processes[name] for name, runs in self.services.items() if "writer" in runs)
        shares = [sum(each.laddr.port in owners for each in _links(child)) for child in writers]
        return shares == [PARTITIONS // 2] * 2


def _links(child: Child) -> list:
    return [link for link in psutil.Process(child.pid).net_connections() if link.raddr]
