"""The names that this server answers to. Under any other, a browser may have been misled by DNS."""

from typing import Final

from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request

from taskloom.errors import Forbidden
from taskloom_services.foundation.settings import Settings

_LOOPBACK: Final = ("localhost", "127.0.0.1", "[::1]")


class OwnHosts:
    def __init__(self, settings: Settings) -> None:
        names = (*_LOOPBACK, settings.host, *settings.allowed_hosts)
        hosts = [name + port for name in names for port in ("", ":*")]
        origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
        self._guard = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
        )

    async def check(self, request: Request) -> None:
        if await self._guard.validate_request(request):
            raise Forbidden(
                "The request's Host or Origin is not one of this server's names.",
                "If it should be, add it to TASKLOOM_ALLOWED_HOSTS on the server.",
            )


async def require_own_host(request: Request) -> None:
    hosts: OwnHosts = request.app.state.hosts
    await hosts.check(request)
