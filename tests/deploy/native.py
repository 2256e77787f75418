"""Runs what a deployment file describes as plain processes on loopback.

Only places change: each path moves under the process's own folder, and each address to a free port.
"""

import asyncio
import contextlib
import os
import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.nats_binary import find_nats
from taskloom_services.local.ports import LOOPBACK, free_port
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.settings import LocalSettings
from tests.support import Servers
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.waiting import wait_for

GATEWAY, NATS, POSTGRES = 7420, 4222, 5432

_PORT = r"742\d|[468]222|5432"
_PLACES = re.compile(
    rf"(?P<host>[a-z][\w.-]*):(?P<remote>{_PORT})\b|\b(?P<own>{_PORT})\b"
    r"|(?P<anywhere>0\.0\.0\.0)|(?P<path>(?<![\w/])/(?:etc|run|var)/)"
)


@dataclass
class Process:
    name: str
    command: list[str]
    environment: dict[str, str]
    files: dict[str, str]
    """What is mounted, by path."""
    hosts: list[str] = field(default_factory=list)
    """The names under which others reach it."""
    probes: list[tuple[int, str]] = field(default_factory=list)


class Native:
    def __init__(self, folder, processes):
        self.folder = folder
        self.processes = {each.name: each for each in processes}
        self.children = {}
        self._ports = {}

    def port(self, name, listed):
        if (name, listed) not in self._ports:
            self._ports[name, listed] = free_port(avoid=self._ports.values())
        return self._ports[name, listed]

    def url(self, gateway):
        return f"https://localhost:{self.port(gateway, GATEWAY)}"

    def path(self, name, mounted):
        return self.folder / name / mounted.lstrip("/")

    @contextlib.asynccontextmanager
    async def running(self):
        async with contextlib.AsyncExitStack() as started:
            if "postgres" in self.processes:
                await started.enter_async_context(self.postgres())
            started.push_async_callback(self.aclose)
            await self.start(*(name for name in self.processes if name != "postgres"))
            yield self

    async def start(self, *names):
        """Returns when their probes pass."""
        for name in names:
            self.children[name] = Child(await self.program(name), self.folder / "logs")
            await self.children[name].start()
        for name in names:
            for port, path in self.processes[name].probes:
                url = f"http://{LOOPBACK}:{self.port(name, port)}"
                await wait_for(self.children[name], partial(checks.check_gateway, url, path))

    async def stop(self, *names):
        await asyncio.gather(*(self.children[name].stop() for name in names))

    async def aclose(self):
        await asyncio.gather(*(child.kill() for child in self.children.values()))

    async def execute(self, name, *arguments):
        """Runs `taskloom` as `exec` would in that container, and returns its output."""
        program = await self.program(name)
        return await run_to_end(replace(program, command=[program.command[0], *arguments]))

    @contextlib.asynccontextmanager
    async def postgres(self):
        """The image's entry point creates the database. Here the embedded one's does."""
        process, port = self.processes["postgres"], self.port("postgres", POSTGRES)
        postgres = await Postgres.prepare(self.folder / "postgres", LocalSettings(), print)
        # Under root it runs as a user who can reach nothing outside its data.
        for path in self._mount(process, postgres.data):
            os.chown(path, postgres.data.stat().st_uid, -1)
        options = [self._moved(each, process, Path()) for each in process.command[1:]]
        async with Servers.serving(postgres, port, self.folder / "logs", *options) as servers:
            if file := process.environment.get("POSTGRES_PASSWORD_FILE"):
                user, password = process.environment["POSTGRES_USER"], process.files[file].strip()
                async with checks.postgres_connection(postgres.url(port)) as connection:
                    await connection.execute(f"ALTER ROLE {user} PASSWORD '{password}'")
            yield servers

    async def program(self, name):
        process, root = self.processes[name], self.folder / name
        self._mount(process, root)
        program, *arguments = process.command
        is_nats = {"nats-server": True, "taskloom": False}[Path(program).name]
        binary = (await find_nats(LocalSettings(), print)).path if is_nats else TASKLOOM
        moved = partial(self._moved, process=process, root=root)
        variables = {"TASKLOOM_PORT": str(GATEWAY), **process.environment}
        environment = clean_environment(**{key: moved(value) for key, value in variables.items()})
        return Program(name, [binary, *map(moved, arguments)], root, environment)

    def _mount(self, process, root):
        paths = [root / mounted.lstrip("/") for mounted in process.files]
        for path, text in zip(paths, process.files.values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_text(text if text.startswith("-----") else self._moved(text, process, root))
        return paths

    def _moved(self, text, process, root):
        def move(found):
            if found["host"]:
                return f"localhost:{self.port(self._named(found['host']), int(found['remote']))}"
            if found["own"]:
                return str(self.port(process.name, int(found["own"])))
            return LOOPBACK if found["anywhere"] else f"{root}{found['path']}"

        return _PLACES.sub(move, text)

    def _named(self, host):
        names = [each.name for each in self.processes.values() if host in each.hosts]
        assert names, f"Nothing in the deployment is called {host}."
        return names[0]
