"""The routes that answer with server-sent events."""

import contextlib
from collections.abc import AsyncIterator
from typing import Final

from fastapi import APIRouter, Request, Response
from sse_starlette import EventSourceResponse
from sse_starlette.sse import SendTimeoutError
from starlette.types import Receive, Scope, Send

from taskloom.errors import InvalidCommand
from taskloom.queries import ListEvents
from taskloom_services.gateway.audience import Audience
from taskloom_services.gateway.feed import Feed
from taskloom_services.gateway.http.exchange import callers_link, credential_of
from taskloom_services.gateway.http.metrics import OPEN_STREAMS
from taskloom_services.gateway.http.resources import SEQ_HEADER
from taskloom_services.gateway.http.routes import EVENT_STREAM, NOTE_STREAM, Route
from taskloom_services.gateway.http.translation import Translation
from taskloom_services.gateway.viewer import Selection, Viewer

router = APIRouter()

#: Some proxies and browsers hold the headers back until the body begins.
_GREETING: Final = b": open\n\n"
_END_OF_LOG: Final = 2**63 - 1


@router.get(EVENT_STREAM.path)
async def events(request: Request) -> Response:
    """Follow the workspace's events, by default from now on."""
    return await _open(EVENT_STREAM, request, only_notes=False)


@router.get(NOTE_STREAM.path)
async def notes(request: Request) -> Response:
    """Follow the events that carry a task's notes, by default from its first."""
    return await _open(NOTE_STREAM, request, only_notes=True)


async def _open(route: Route, request: Request, *, only_notes: bool) -> Response:
    link = await callers_link(request)
    translation = Translation(route, request, {})
    # A browser resumes with the URL that it began with, so the header goes before `after`.
    if last_event := request.headers.get("last-event-id"):
        translation.override("after", last_event, "Last-Event-ID")
    query = translation.message
    # The reader checks the filters, and tells where the log ends.
    head = translation.result_of(await link.query({"after": _END_OF_LOG} | query))["head"]
    asked = ListEvents.model_validate(
        {"id": route.type, "after": 0 if only_notes else head} | query
    )
    if asked.after > head:
        raise InvalidCommand(
            f"The stream cannot resume after {asked.after}: the log ends at {head}.",
            "Read a new snapshot, and follow from its `seq`.",
            head=head,
        )
    audience: Audience = request.app.state.audience
    bearer = audience.bearer(await credential_of(request), link)
    viewer = Viewer(
        bearer, Selection(asked.task, frozenset(asked.event_type), only_notes), asked.after
    )
    return _Stream(audience.seat(link.sender, head), viewer, bearer.interval, asked.after)


class _Stream(Response):
    """Holds the seat for exactly as long as the response runs, however that ends."""

    def __init__(
        self,
        seat: contextlib.AbstractContextManager[Feed],
        viewer: Viewer,
        patience: float,
        after: int,
    ) -> None:
        super().__init__()
        self._seat, self._viewer, self._patience, self._after = seat, viewer, patience, after

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._seat as feed, OPEN_STREAMS.track_inprogress():
            response = EventSourceResponse(
                self._body(feed),
                headers={SEQ_HEADER: str(self._after)},
                ping=self._patience,
                send_timeout=self._patience,
                sep="\n",
            )
            with contextlib.suppress(SendTimeoutError):  # A stalled viewer is cut off.
                await response(scope, receive, send)

    async def _body(self, feed: Feed) -> AsyncIterator[bytes]:
        yield _GREETING
        async for chunk in self._viewer.chunks(feed):
            yield chunk
