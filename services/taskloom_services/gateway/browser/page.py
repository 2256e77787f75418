"""Serving the built dashboard."""

from http import HTTPStatus
from pathlib import Path
from typing import Final

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from taskloom import limits
from taskloom.errors import Unavailable
from taskloom_services.gateway.hosts import require_own_host

BUILT: Final = Path(__file__).parents[1] / "web" / "dist"

_POLICY: Final = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
)
_PROTECTION: Final = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_NOT_THE_PAGES: Final = ("/v1/", "/auth/", "/assets/")

_router = APIRouter()


def serve_page(app: FastAPI) -> None:
    app.include_router(_router)
    app.router.default = _deep_link
    app.add_middleware(_CompressedReads)


@_router.get("/")
async def page(request: Request) -> Response:
    await require_own_host(request)
    index = BUILT / "index.html"
    if not index.exists():
        raise Unavailable("The dashboard is not built.", "Run `make install` in the checkout.")
    # Not a FileResponse, which would pair one build's length with the next one's content.
    headers = _PROTECTION | {"Cache-Control": "no-store"}
    return Response(index.read_bytes(), headers=headers, media_type="text/html")


@_router.get("/assets/{name}")
async def asset(name: str) -> Response:
    path = next((each for each in BUILT.glob("assets/*") if each.name == name), None)
    if path is None:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    headers = _PROTECTION | {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(path, headers=headers)


async def _deep_link(scope: Scope, receive: Receive, send: Send) -> None:
    """A browser gets the page wherever no route matches. A program gets its 404."""
    request = Request(scope, receive)
    is_visit = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    if not is_visit or scope["path"].startswith(_NOT_THE_PAGES):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    response = await page(request)
    await response(scope, receive, send)


class _CompressedReads:
    """Commands are left alone: their callers want the time more than the bytes."""

    def __init__(self, app: ASGIApp) -> None:
        self._plain = app
        self._compressing = GZipMiddleware(app, minimum_size=4 * limits.KIB, compresslevel=2)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._compressing if scope.get("method") == "GET" else self._plain
        await app(scope, receive, send)
