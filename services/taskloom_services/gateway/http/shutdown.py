"""Answering the requests that a shutdown has run out of patience with."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskloom.errors import Unavailable
from taskloom_services.gateway.http.problems import problem


class AnsweredAtShutdown:
    """uvicorn cancels such a request, and would answer it with a 500 in plain text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answered = False

        async def send_and_remember(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        try:
            await self._app(scope, receive, send_and_remember)
        except asyncio.CancelledError:
            if answered or scope["type"] != "http":
                raise
            refusal = Unavailable(
                "The gateway stopped before it had an answer.",
                "Try again. A command may have taken effect: keep its id or Idempotency-Key.",
            )
            await problem(refusal)(scope, receive, send)
