"""Deciding what `taskloom up` runs: ports, embedded or outside servers, and the services."""

import errno
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local import SERVICES, Progress
from taskloom_services.local.home import Home, Ports
from taskloom_services.local.nats import Nats
from taskloom_services.local.ports import LOOPBACK, bind_error, free_port, http_url
from taskloom_services.local.postgres import Postgres
from taskloom_services.local.program import Program
from taskloom_services.local.services import service_program
from taskloom_services.local.settings import LocalSettings


@dataclass(frozen=True)
class Assembly:
    settings: Settings
    """As the services see them."""
    servers: list[Program]
    services: list[Program]
    postgres_origin: str
    nats_origin: str

    @classmethod
    async def prepare(cls, settings: LocalSettings, progress: Progress) -> Self:
        home = Home(settings.home)
        ports = _choose_ports(settings, home.last_ports())
        home.save_ports(ports)
        chosen: dict[str, object] = {"port": ports.gateway}
        if settings.dashboard_path:
            chosen["dashboard_path"] = _anchored(settings.dashboard_path)

        servers = []
        postgres_origin, nats_origin = "TASKLOOM_DATABASE_URL", "TASKLOOM_NATS_URL"
        if settings.database_url is None:
            postgres = await Postgres.prepare(home.postgres, settings, progress)
            servers.append(postgres.server(ports.postgres))
            chosen["database_url"] = postgres.url(ports.postgres)
            postgres_origin = "conda-forge"
        if settings.nats_url is None:
            nats = await Nats.prepare(home.nats, ports.nats, settings, progress)
            servers.append(nats.server())
            chosen |= nats.service_settings
            nats_origin = nats.binary.origin

        # The writer has a process to itself, so that no query or request delays a commit.
        others = [name for name in SERVICES if name != "writer"]
        monitor = free_port(avoid=[ports.gateway, ports.nats, ports.postgres])
        as_writer = chosen | {"monitor_host": LOOPBACK, "monitor_port": monitor}
        as_others = chosen | {"monitor_writer_url": http_url(LOOPBACK, monitor)}
        services = [
            service_program("writer", ["writer"], home.folder, as_writer),
            service_program("services", others, home.folder, as_others),
        ]
        effective = LocalSettings.model_validate(settings.model_dump() | chosen)
        return cls(effective, servers, services, postgres_origin, nats_origin)


def _anchored(path: str) -> str:
    """The services run in the home, which is not what a relative path means."""
    return str(Path(path).expanduser().absolute())


def _choose_ports(settings: Settings, last: Ports) -> Ports:
    """The last ones where possible, so that clients that are still running reconnect."""
    gateway = settings.port or free_port(last.gateway, host=settings.host)
    if error := bind_error(settings.host, gateway):
        taken = error.errno == errno.EADDRINUSE
        cause = "it is taken, perhaps by the server of another home" if taken else error.strerror
        raise SetupError(
            f"Cannot listen on port {gateway} of {settings.host}: {cause}. "
            "Choose another with --port, or a free one with --port 0."
        )
    nats = free_port(last.nats, avoid=[gateway])
    return Ports(gateway, nats, free_port(last.postgres, avoid=[gateway, nats]))
