"""A server laid out as in deploy/: a process for each group of services, and TLS to NATS."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from taskloom import tls
from taskloom.connection import Connection
from taskloom.subjects import FIRST_WORKSPACE
from taskloom_services.foundation.nats_accounts import accounts_config
from taskloom_services.foundation.settings import Settings
from taskloom_services.local import checks, isolated_environment
from taskloom_services.local.admin import ACTOR, new_admin
from taskloom_services.local.child import Child
from taskloom_services.local.nats import CONFIG_FILE, Nats
from taskloom_services.local.ports import LOOPBACK, free_port, http_url
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.services import service_program
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import until_working
from tests.support.environment import CHECKOUT
from tests.support.postgres import Servers

GROUPS = {
    "writer": ["writer"],
    "reader": ["auth", "reader"],
    "background": ["resolver", "projector", "clock"],
    "gateway": ["gateway"],
}

_DEPLOY = CHECKOUT / "deploy"
_START_SECONDS = 60


@dataclass(frozen=True)
class Separate:
    admin: Connection
    database_url: str
    pids: dict[str, int]


@contextlib.asynccontextmanager
async def separate_processes(postgres: Servers) -> AsyncIterator[Separate]:
    async with contextlib.AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="taskloom-bench-")))
        database_url = await stack.enter_async_context(postgres.database())
        nats = await Nats.prepare(home / "nats", free_port(), LocalSettings(), print)
        trust = {tls.CA_FILE: str(nats.folder / "ca.crt")}
        stack.enter_context(patch.dict(os.environ, trust))
        chosen = {name: url.replace("nats:", "tls:") for name, url in nats.service_settings.items()}
        chosen |= {"database_url": database_url, "port": str(free_port(avoid=[nats.port]))}
        inherited = isolated_environment() | trust
        programs = [service_program(*each, home, chosen, inherited) for each in GROUPS.items()]
        pids = {}
        for program in (await _as_deployed(nats), *programs):
            child = Child(program, home / "logs")
            await child.start()
            stack.push_async_callback(child.kill)
            pids[program.name] = child.pid
        settings = Settings.model_validate(chosen)
        await until_working(partial(checks.check_writer, chosen["nats_url"]), _START_SECONDS)
        token = await new_admin(settings, FIRST_WORKSPACE, ACTOR)
        admin = Connection(http_url(LOOPBACK, settings.port), token.text, settings.client_nats_url)
        await until_working(partial(checks.check_board, admin), _START_SECONDS)
        yield Separate(admin, database_url, pids | {"postgres": postgres.child.pid})


async def _as_deployed(nats: Nats) -> Program:
    certify = [_DEPLOY / "certificate.sh", ".", "nats", LOOPBACK]
    await run_to_end(Program("certificate.sh", certify, nats.folder, os.environ))
    config = (_DEPLOY / "nats/nats.conf").read_text().replace("/var/lib/nats", ".")
    (nats.folder / CONFIG_FILE).write_text(
        config.replace("0.0.0.0:4222", f"{LOOPBACK}:{nats.port}")
    )
    (nats.folder / "accounts.conf").write_text(accounts_config(nats.credentials))
    return replace(nats.server(), environment={"NATS_CERT": "nats.crt", "NATS_KEY": "nats.key"})
