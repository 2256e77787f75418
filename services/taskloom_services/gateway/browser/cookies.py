"""The gateway's cookies, and the requests on which they may be believed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Final, Literal

from starlette.requests import Request
from starlette.responses import Response

from taskloom.errors import Forbidden
from taskloom_services.gateway.hosts import require_own_host

_SAFE_METHODS: Final = ("GET", "HEAD")


@dataclass(frozen=True)
class Cookie:
    purpose: str
    same_site: Literal["strict", "lax"]

    def read(self, request: Request) -> str | None:
        return request.cookies.get(self._name(request))

    def write(self, request: Request, response: Response, value: str, expires: datetime) -> None:
        response.set_cookie(
            self._name(request),
            value,
            expires=expires,
            secure=_is_https(request),
            httponly=True,
            samesite=self.same_site,
        )

    def clear(self, request: Request, response: Response) -> None:
        response.delete_cookie(self._name(request), secure=_is_https(request), httponly=True)

    def _name(self, request: Request) -> str:
        # Browsers share cookies between a host's ports. The prefix keeps sibling domains out.
        port = request.headers.get("host", "").rpartition(":")[2]
        prefix = "__Host-" if _is_https(request) else ""
        return f"{prefix}taskloom-{self.purpose}" + (f"-{port}" if port.isdecimal() else "")


SESSION: Final = Cookie("session", "strict")
#: Lax, because it must come along when the provider sends the browser back.
SIGN_ON: Final = Cookie("sign-on", "lax")


def own_origin(request: Request) -> str:
    return f"{'https' if _is_https(request) else 'http'}://{request.headers['host']}"


async def require_own_page(request: Request) -> None:
    """SameSite is not enough: to a browser, every port of a host is the same site."""
    await require_own_host(request)
    if not _is_from_own_page(request):
        raise Forbidden(
            "The request does not come from this server's own page.",
            "Other sites and programs must send `Authorization: Bearer TOKEN`.",
        )


def _is_from_own_page(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    if origin := request.headers.get("origin"):
        return origin.partition("://")[2] == request.headers["host"]
    return request.method in _SAFE_METHODS


def _is_https(request: Request) -> bool:
    # Believed from anybody, since it only makes the sender's own cookie stricter.
    forwarded = request.headers.get("x-forwarded-proto", "")
    return request.scope["scheme"] == "https" or forwarded.startswith("https")
