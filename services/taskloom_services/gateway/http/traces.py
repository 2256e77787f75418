"""A span for each request to the API. The link passes it on to the writer."""

from typing import Final

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskloom.tracing import HEADER
from taskloom_services.foundation import tracing
from taskloom_services.gateway.http.metrics import route_of

_TRACED: Final = ("/v1/", "/mcp")
_FIRST_FAULT: Final = 500


class Traced:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        span = None
        if scope["type"] == "http" and scope["path"].startswith(_TRACED):
            span = tracing.begin(scope["method"], Headers(scope=scope).get(HEADER), "server")

        async def send_and_record(message: Message) -> None:
            if span and message["type"] == "http.response.start":
                _record(span, scope, int(message["status"]))
            await send(message)

        with tracing.within(span):
            await self._app(scope, receive, send_and_record)


def _record(span: tracing.Span, scope: Scope, status: int) -> None:
    """The route and not the URL, which holds what people search for."""
    method, route = scope["method"], route_of(scope)
    span.update_name(f"{method} {route}")
    span.set_attributes(
        {"http.request.method": method, "http.route": route, "http.response.status_code": status}
    )
    if status >= _FIRST_FAULT:
        tracing.fail(span, str(status))
