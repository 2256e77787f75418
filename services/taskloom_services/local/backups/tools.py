"""Running Postgres's client programs, and an embedded Postgres for them to talk to."""

import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress, checks
from taskloom_services.local.child import Child
from taskloom_services.local.ports import free_port
from taskloom_services.local.postgres import PACKAGE, Postgres
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.readiness import RECOVERY_SECONDS
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import until_working

_NO_PROMPT: Final = "--no-password"


@dataclass(frozen=True)
class Tools:
    programs: Path

    @classmethod
    async def fetch(cls, settings: LocalSettings, progress: Progress) -> Self:
        """The embedded version's, which read and write every older server too."""
        return cls(await PACKAGE.install(settings, progress))

    async def run(self, name: str, *arguments: str, url: str = "", stdin: str = "") -> str:
        environment = dict(os.environ)
        if url:
            address, password = _apart(url)
            arguments = (f"--dbname={address}", _NO_PROMPT, *arguments)
            environment |= {"PGPASSWORD": password} if password else {}
        program = Program(name, [self.programs / name, *arguments], Path("/"), environment)
        return await run_to_end(program, stdin)


@contextlib.asynccontextmanager
async def running(postgres: Postgres, logs: Path) -> AsyncIterator[str]:
    """Its URL, for as long as it runs. The caller holds the home's lock."""
    port = free_port()
    child = Child(postgres.server(port), logs)

    async def check() -> None:
        if child.pid is None:
            raise SetupError(f"Postgres did not start.\n{child.last_words()}")
        await checks.check_postgres(postgres.url(port))

    await child.start()
    try:
        await until_working(check, RECOVERY_SECONDS)
        yield postgres.url(port)
    finally:
        await child.stop()


def _apart(url: str) -> tuple[str, str]:
    """The URL without its password, since anybody can read a command line, and that password."""
    parts = urlsplit(url)
    login, _, hosts = parts.netloc.rpartition("@")
    user, _, password = login.partition(":")
    options = dict(parse_qsl(parts.query))
    password = options.pop("password", unquote(password))
    query = urlencode(options, quote_via=quote)
    return f"postgresql://{user + '@' if user else ''}{hosts}{parts.path}?{query}", password
