"""A whole server whose parts a test can start, stop and kill."""

import asyncio
import contextlib
import itertools
import shutil
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Final, Protocol, Self

import nats
from pydantic import SecretStr

from taskloom import Client
from taskloom.connection import Connection
from taskloom.link import Link
from taskloom.subjects import FIRST_WORKSPACE
from taskloom.tokens import Token
from taskloom_services.foundation.schema import migrate
from taskloom_services.foundation.settings import Settings
from taskloom_services.foundation.streams import COMMANDS
from taskloom_services.local import checks
from taskloom_services.local.admin import write_connection
from taskloom_services.local.child import Child
from taskloom_services.local.nats import STORE_FOLDER, Nats
from taskloom_services.local.ports import LOOPBACK, free_port, http_url
from taskloom_services.local.services import service_program
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import NotWorking
from tests.support.environment import clean_environment
from tests.support.postgres import Servers
from tests.support.team import Team
from tests.support.waiting import wait_for

_ADD_ADMIN: Final = """
    WITH actor AS (INSERT INTO actors (workspace, name, human) VALUES ($1, 'admin', true))
    INSERT INTO keys (workspace, key, actor, role, secret_hash, created_at)
    VALUES ($1, $2, 'admin', 'admin', $3, now())
"""

_numbers = itertools.count(1)


class Stack:
    """Its own database, NATS and home. Logs are in `home / "logs"`, one for each process."""

    def __init__(
        self, home: Path, database_url: str, nats: Nats, settings: dict[str, object]
    ) -> None:
        port = free_port(avoid=[nats.port])
        self.home = home
        self.database_url = database_url
        self.url = http_url(LOOPBACK, port)
        self.nats_url = nats.client_url
        self.services_nats_url = nats.service_settings["nats_url"]
        self.system_nats_url = nats.service_settings["nats_system_url"]
        self.token = Token.generate(FIRST_WORKSPACE).text
        self.env = clean_environment(TASKLOOM_HOME=home)
        """Makes a `taskloom` subprocess find this server, and act as its first admin."""
        self.settings = {"database_url": database_url, "port": port}
        self.settings |= nats.service_settings | settings
        self.children = {"nats": Child(nats.server(), home / "logs")}

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, servers: Servers, home: Path, **settings: object) -> AsyncIterator[Self]:
        """A stack with NATS running, the schema and the first admin in place, and no service."""
        nats = await Nats.prepare(home / "nats", free_port(), LocalSettings(), print)
        async with servers.database() as database_url:
            stack = cls(home, database_url, nats, settings)
            try:
                await stack._install()
                await stack.start("nats")
                yield stack
            finally:
                await asyncio.gather(*(child.kill() for child in stack.children.values()))

    async def start(self, *names: str) -> None:
        """Start services, each in a process of its own, or `nats`. Returns when they work."""
        for name in names:
            if name not in self.children:
                self._add(name, [name], {})
            await self.children[name].start()
        for name in names:
            await self._ready(name, self.children[name])

    async def start_process(self, name: str, *services: str, **settings: object) -> None:
        """Start services in one process, such as a standby writer, that is known as `name`."""
        child = self._add(name, list(services), settings)
        await child.start()
        for service in services:
            await self._ready(service, child)

    async def stop(self, name: str) -> None:
        await self.children[name].stop()

    async def kill(self, name: str) -> None:
        await self.children[name].kill()

    async def stored_commands(self) -> int:
        """How many messages the writer has not taken out of the stream yet."""
        async with await nats.connect(self.settings["nats_url"]) as services:
            return (await services.jetstream().stream_info(COMMANDS)).state.messages

    async def run_only(self, *names: str) -> None:
        """Undo what a test did: kill every other process, and start those that are down."""
        for name in self.children.keys() - names:
            await self.kill(name)
        for name in names:
            if self.children[name].pid is None:
                await self.start(name)

    async def restart_nats(self, wipe: bool = False) -> None:
        """Returns when NATS is back. The services reconnect in their own time."""
        await self.kill("nats")
        if wipe:
            shutil.rmtree(self.home / "nats" / STORE_FOLDER)
        await self.start("nats")

    def pid(self, name: str) -> int:
        pid = self.children[name].pid
        assert pid is not None, f"{name} is not running"
        return pid

    def log(self, name: str) -> str:
        path = self.children[name].log.path
        return path.read_text() if path.exists() else ""

    @contextlib.asynccontextmanager
    async def team(self) -> AsyncIterator[Team]:
        """A new workspace. It needs the writer, the reader and auth."""
        async with Client.connect(self.nats_url, self.token) as first_admin:
            token = (await first_admin.create_workspace(f"team-{next(_numbers)}")).token
        async with contextlib.AsyncExitStack() as clients:
            admin = await clients.enter_async_context(Client.connect(self.nats_url, token))
            env = self.env | {"TASKLOOM_URL": self.url, "TASKLOOM_TOKEN": token}
            yield Team(admin, token, self.nats_url, env, clients)

    def _add(self, name: str, services: list[str], settings: dict[str, object]) -> Child:
        assert name not in self.children or self.children[name].pid is None, f"{name} is running"
        program = service_program(name, services, self.home, self.settings | settings, self.env)
        self.children[name] = Child(program, self.home / "logs")
        return self.children[name]

    async def _install(self) -> None:
        """The admin is written directly, so that a stack without a writer has one too."""
        partitions = int(str(self.settings.get("partitions", 1)))
        await migrate(Settings(database_url=SecretStr(self.database_url), partitions=partitions))
        token = Token.parse(self.token)
        async with checks.postgres_connection(self.database_url) as connection:
            await connection.execute(_ADD_ADMIN, token.workspace, token.key, token.secret_hash)
        write_connection(self.home, self.url, self.nats_url, token)

    async def _ready(self, service: str, child: Child) -> None:
        admin = Connection(self.url, self.token, self.nats_url)
        proofs = {
            "nats": partial(checks.check_nats, self.services_nats_url),
            "writer": partial(checks.check_writer, self.services_nats_url),
            "auth": partial(checks.check_login, admin),
            "reader": partial(_check_reader, self.services_nats_url, self.token),
            "gateway": partial(checks.check_gateway, self.url, "/healthz"),
        }
        if service != "nats":
            await wait_for(child, partial(_check_started, child))
        if service in proofs:
            await wait_for(child, proofs[service])


async def _check_started(child: Child) -> None:
    if not child.log.recent:
        raise NotWorking("It has logged nothing yet.")


async def _check_reader(services_url: str, token: str) -> None:
    """Unlike `checks.check_queries`, this needs no auth service."""
    workspace, key, _ = Token.parse(token)
    async with (
        checks.nats_connection(services_url) as client,
        Link(client, workspace, key, timeout=checks.ANSWER_SECONDS) as link,
    ):
        if not (await link.query(checks.HARMLESS_QUERY))["ok"]:
            raise NotWorking("The reader does not answer.")


class StackFactory(Protocol):
    async def __call__(self, *services: str, **settings: object) -> Stack:
        """A private stack that runs these services, or all. Settings are named as in `Settings`."""
