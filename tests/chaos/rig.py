"""The servers and services of a run: each in a process of its own, and started again if it ends."""

import asyncio
import contextlib
import dataclasses
import signal
import sys
from collections import defaultdict
from pathlib import Path

from taskloom_services.foundation import database
from taskloom_services.foundation.concurrency import together
from taskloom_services.local import DISPATCHER, SERVICES, checks
from taskloom_services.local.child import Child
from taskloom_services.local.nats import STORE_FOLDER
from taskloom_services.local.ports import free_port
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.services import service_program
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import NotWorking
from tests.chaos import proxy
from tests.chaos.proxy import Proxy
from tests.chaos.steps import until
from tests.support import Servers, Stack
from tests.support.owners import owners_ports
from tests.support.processes import halted_with_children, paused, signal_all

WRITERS = ("writer", "standby")
SERVERS = ("postgres", "nats")
PARTITIONS = 2
RESTART_SECONDS = 0.1
#: Keeps the disk small, and so the replay after a crash.
SHORT_WAL = "--max_wal_size=256MB"

_PLANTED = Path(__file__).with_name("planted.py")


class Rig:
    def __init__(self, stack, postgres, disk, proxies, bugs):
        self.stack, self.disk, self.proxies = stack, disk, proxies
        self.crashes = []
        """How services ended that nobody had killed."""
        self._postgres, self._bugs = postgres, bugs
        self._held = defaultdict(asyncio.Lock)
        self._keepers = []

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, home, disk, bugs):
        async with contextlib.AsyncExitStack() as parts:
            postgres = await Postgres.prepare(disk.folder / "postgres", LocalSettings(), _quiet)
            servers = await parts.enter_async_context(
                Servers.serving(postgres, free_port(), home / "logs", SHORT_WAL)
            )
            (disk.folder / "nats").mkdir()
            (home / "nats").symlink_to(disk.folder / "nats")
            stack = await parts.enter_async_context(
                Stack.open(servers, home, partitions=PARTITIONS)
            )
            routes = {
                **dict.fromkeys(WRITERS, (stack.database_url, proxy.POSTGRES)),
                "nats": (stack.nats_url, proxy.NATS),
                "gateway": (stack.url, proxy.HTTP),
            }
            proxies = {
                name: await parts.enter_async_context(Proxy.open(*route))
                for name, route in routes.items()
            }
            rig = cls(stack, servers.child, disk, proxies, bugs)
            parts.push_async_callback(rig._stop)
            await rig._start()
            yield rig

    def _child(self, name):
        return self._postgres if name == "postgres" else self.stack.children[name]

    async def start_dispatcher(self, config):
        self._add(DISPATCHER, DISPATCHER, dispatch_config=config)
        await self.stack.start(DISPATCHER)
        self._keep(DISPATCHER)

    async def _until_up(self, name):
        """A fault that struck a process while it loads would prove little."""
        await until(lambda: self._child(name).pid and self._child(name).log.recent)

    @contextlib.asynccontextmanager
    async def killed(self, name):
        await self._until_up(name)
        async with self._held[name]:
            child = self._child(name)
            signal_all(self._processes(name), signal.SIGKILL)
            await child.wait()
            yield
            await child.start()

    @contextlib.asynccontextmanager
    async def paused(self, name):
        await self._until_up(name)
        with paused(*self._processes(name)):
            yield

    @property
    def jetstream_store(self):
        return self.disk.folder / "nats" / STORE_FOLDER

    async def owners(self):
        """The writer of each partition that has one."""
        try:
            ports = await owners_ports(self.stack.database_url)
        except (NotWorking, *database.OUTAGES):
            return []
        return sorted(
            name for name in WRITERS for port in ports if port in self.proxies[name].ports
        )

    async def partitions_in_use(self):
        async with checks.postgres_connection(self.stack.database_url) as connection:
            return await connection.fetchval("SELECT count(DISTINCT partition) FROM workspaces")

    async def _start(self):
        for name in WRITERS:
            self._add(name, "writer", database_url=self.proxies[name].url)
        others = [name for name in SERVICES if name != "writer"]
        for name in others:
            self._add(name, name)
        await self.stack.start(*WRITERS, *others)
        for name in (*SERVERS, *WRITERS, *others):
            self._keep(name)

    def _add(self, name, service, **settings):
        stack = self.stack
        program = service_program(name, [service], stack.home, stack.settings | settings, stack.env)
        if self._bugs:
            command = (sys.executable, "-P", _PLANTED, ",".join(self._bugs), service)
            program = dataclasses.replace(program, command=command)
        stack.children[name] = Child(program, stack.home / "logs")

    def _keep(self, name):
        self._keepers.append(asyncio.create_task(self._keep_running(name)))

    async def _keep_running(self, name):
        child = self._child(name)
        while True:
            ending = await child.wait()
            await asyncio.sleep(RESTART_SECONDS)
            async with self._held[name]:
                if child.pid is None:
                    if name not in SERVERS:  # They may give up on a full disk.
                        self.crashes.append(ending)
                    await child.start()

    def _processes(self, name):
        """With Postgres's backends, but without the dispatcher's sessions, which outlive it."""
        pid = self._child(name).pid
        if name != "postgres" or pid is None:
            return [pid] if pid else []
        return halted_with_children(pid)

    async def _stop(self):
        for keeper in self._keepers:
            keeper.cancel()
        children = dict(self.stack.children)
        first = [children.pop(DISPATCHER)] if DISPATCHER in children else []
        last = [children.pop("nats")]
        for tier in (first, children.values(), last):
            await together(*(child.stop() for child in tier))


def _quiet(_progress):
    pass
