"""One key's requests and replies on a NATS connection."""

import asyncio
import contextlib
import itertools
import math
import secrets
import time
from collections.abc import Callable, Iterable
from typing import Any, Final, Self, TypeVar

import nats.errors
from msgspec import MsgspecError, Raw, Struct
from msgspec.json import Decoder
from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom import limits, tracing
from taskloom.errors import IdempotencyConflict, InvalidCommand, Refusal, Unavailable
from taskloom.messages import (
    DELIVERY_FIELDS,
    failure,
    json_array,
    message_too_large,
    request_id,
    split_by_size,
)
from taskloom.queries import DEFAULT_WAIT_SECONDS
from taskloom.request_ids import rising_id
from taskloom.subjects import Sender
from taskloom.validation import check_storable
from taskloom.wire import UNENCODABLE, from_json, to_json

#: A cluster's leader election can drop publishes for ten seconds, so this is well past it.
DEFAULT_TIMEOUT: Final = 40.0
#: Smaller than the limit, so that the writer works on one message while we prepare the next.
JOINED_REQUESTS: Final = 100
RESEND_SECONDS: Final = (1.0, 2.0)
#: A large request is given longer, or its copies would keep the server from ever answering.
BYTES_A_SECOND: Final = limits.MIB
#: For a request that waits, silence is the usual answer.
WAITING_RESEND_SECONDS: Final = 4.0
_CHECK_SECONDS: Final = 0.1
_HEADER_BYTES: Final = 100
_LONG_AGO: Final = "2000-01-01T00:00:00Z"

Json = dict[str, Any]
_Reply = TypeVar("_Reply")


class _Addressed(Struct, gc=False):
    id: str | None


_read_array: Final = Decoder(list[Raw]).decode
_read_address: Final = Decoder(_Addressed).decode


class _Call(Struct, eq=False):
    request: Json
    body: bytes
    subject: str
    read: Callable[[Raw], Any]
    reply: asyncio.Future[Any]
    began: float
    resend_at: float
    traceparent: str | None


class Link:
    """Joins concurrent requests into messages, and resends each until it is answered.

    Every failure comes back as a reply with `ok` false, never as an exception.
    """

    def __init__(
        self, nats: Client, workspace: str, key: str, *, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        self.nats = nats
        self.timeout = timeout
        self.sender = Sender(workspace, key, secrets.token_hex(8))
        self._commands, self._queries = self.sender.commands, self.sender.queries
        self._numbers = itertools.count()
        self._loop = asyncio.get_running_loop()
        # A list, because the gateway's callers may repeat an id that is still in flight.
        self._calls: dict[str, list[_Call]] = {}
        self._outbox: list[_Call | list[_Call]] = []
        self._outbox_filled = asyncio.Event()
        self._in_flight = asyncio.Event()
        self.closed: Refusal | None = None

    async def __aenter__(self) -> Self:
        self._subscription = await self.nats.subscribe(self.sender.replies, cb=self._receive)
        self._jobs = [self._loop.create_task(job) for job in (self._send(), self._resend())]
        return self

    async def __aexit__(self, *_: object) -> None:
        waiting = [
            call.request
            for call in self._unanswered()
            if call.subject == self._commands and wait_seconds(call.request)
        ]
        self.abort(Unavailable("The client is closed.", "Connect again."))
        for job in self._jobs:
            job.cancel()
        with contextlib.suppress(nats.errors.Error):
            for claim in waiting:
                await self.nats.publish(self._commands, to_json(withdrawn(claim)))
            await self._subscription.unsubscribe()

    @property
    def busy(self) -> bool:
        return bool(self._calls)

    def new_id(self) -> str:
        return rising_id(f"{self.sender.client}{next(self._numbers):07x}")

    def command(self, request: Json) -> asyncio.Future[Json]:
        return self._enqueue(self._commands, request, from_json)

    def raw_command(self, request: Json) -> asyncio.Future[Raw]:
        """The reply as JSON, without defaults, for a caller that decodes it into its type.

        Decoding a whole message's replies at once would keep the garbage collector busy.
        """
        request["sparse"] = True
        return self._enqueue(self._commands, request, Raw)

    def query(self, request: Json) -> asyncio.Future[Json]:
        """Queries are answered in any order, so each goes under a new id."""
        return self._enqueue(self._queries, {**request, "id": self.new_id()}, from_json)

    def commands_in_order(self, requests: Iterable[Json]) -> list[asyncio.Future[Json]]:
        """Send commands in one message, which is what guarantees their order."""
        calls = [self._call(self._commands, request, from_json) for request in requests]
        self._outbox.append([call for call in calls if not call.reply.done()])
        return [call.reply for call in calls]

    def resend_all(self) -> None:
        """After a reconnection: whatever is unanswered may have been lost."""
        for call in self._unanswered():
            call.resend_at = 0

    def abort(self, refusal: Refusal) -> None:
        """Answer every request, now and from now on, with this refusal."""
        self.closed = self.closed or refusal
        for call in self._unanswered():
            _refuse(call, refusal)
        self._calls.clear()

    def _enqueue(
        self, subject: str, request: Json, read: Callable[[Raw], _Reply]
    ) -> asyncio.Future[_Reply]:
        call = self._call(subject, request, read)
        if not call.reply.done():
            # A message is answered as a whole, so a request that may wait travels alone.
            self._outbox.append([call] if wait_seconds(request) else call)
        return call.reply

    def _call(self, subject: str, request: Json, read: Callable[[Raw], Any]) -> _Call:
        now = time.monotonic()
        reply, resend_at = self._loop.create_future(), now + RESEND_SECONDS[0]
        traceparent = tracing.current_traceparent() if subject is self._commands else None
        call = _Call(request, b"", subject, read, reply, now, resend_at, traceparent)
        try:
            call.body = self._encode(request)
        except Refusal as refusal:
            _refuse(call, refusal)
            return call
        self._calls.setdefault(request["id"], []).append(call)
        self._outbox_filled.set()
        return call

    def _encode(self, request: Json) -> bytes:
        if self.closed:
            raise self.closed
        if request_id(request) is None:  # Its reply would have no id to find it by.
            raise InvalidCommand(
                f"A command's id is text of 1 to {limits.REQUEST_ID_CHARACTERS} characters.",
                "Choose another, or leave it out.",
                field="id",
            )
        # Replies are told apart only by id, so two commands must not wait under the same one.
        for other in self._calls.get(request["id"], ()):
            if not other.reply.done() and _content(other.request) != _content(request):
                raise IdempotencyConflict.over(request["id"])
        try:
            body = to_json(request)
        except UNENCODABLE as error:
            check_storable(request)
            raise InvalidCommand(f"The request is not JSON: {error}.") from error
        if len(body) + len(b"[]") > self._message_bytes:
            raise message_too_large(self._message_bytes)
        return body

    @property
    def _message_bytes(self) -> int:
        return min(limits.MESSAGE_BYTES, self.nats.max_payload)

    async def _send(self) -> None:
        while True:
            await self._outbox_filled.wait()
            self._outbox_filled.clear()
            self._in_flight.set()
            outbox, self._outbox = self._outbox, []
            joined: dict[tuple[str, str | None], list[_Call]] = {}
            for entry in outbox:
                if isinstance(entry, _Call):
                    joined.setdefault((entry.subject, entry.traceparent), []).append(entry)
            for calls in joined.values():
                messages = math.ceil(len(calls) / JOINED_REQUESTS)
                await self._publish(calls, math.ceil(len(calls) / messages))
            for entry in outbox:
                if isinstance(entry, list):
                    await self._publish(entry, limits.MESSAGE_REQUESTS)

    async def _publish(self, calls: list[_Call], most: int) -> None:
        # While disconnected nats-py would buffer, and later send what its caller has given up.
        if not self.nats.is_connected:
            return
        bodies = (call.body for call in calls if not call.reply.done())
        for group in split_by_size(bodies, self._message_bytes, most):
            message, traceparent = json_array(group), calls[0].traceparent
            fits = len(message) + _HEADER_BYTES <= self.nats.max_payload
            headers = {tracing.HEADER: traceparent} if traceparent and fits else None
            with contextlib.suppress(nats.errors.Error, OSError):  # It will be resent.
                await self.nats.publish(calls[0].subject, message, headers=headers)

    async def _receive(self, message: Msg) -> None:
        data = message.data
        for reply in _read_array(data) if data.startswith(b"[") else [Raw(data)]:
            answered = _read_address(reply).id or ""
            calls = self._calls.pop(answered, [])
            while calls and calls[0].reply.done():
                del calls[0]
            if calls:
                _settle(calls.pop(0), reply)
            if calls:
                self._calls[answered] = calls

    async def _resend(self) -> None:
        while True:
            await self._in_flight.wait()
            await asyncio.sleep(_CHECK_SECONDS)
            now = time.monotonic()
            unanswered = self._unanswered()
            due = [call for call in unanswered if self._is_due(call, now)]
            self._calls = {}
            for call in unanswered:
                if not call.reply.done():
                    self._calls.setdefault(call.request["id"], []).append(call)
            for (*_, waits), group in itertools.groupby(due, _resend_group):
                calls = list(group)
                self._outbox.extend([[call] for call in calls] if waits else [calls])
                self._outbox_filled.set()
            if not self._calls:
                self._in_flight.clear()

    def _is_due(self, call: _Call, now: float) -> bool:
        """Whether to send it again now. One that is out of time is answered instead."""
        age, wait = now - call.began, wait_seconds(call.request)
        if age > wait + self.timeout:
            hint = "Check it with `taskloom status`. A command may still take effect."
            message = f"The server did not answer within {self.timeout:g} s."
            _refuse(call, Unavailable(message, hint, id=call.request["id"]))
            return False
        if call.resend_at and now < call.resend_at + len(call.body) / BYTES_A_SECOND:
            return False
        shortest, longest = RESEND_SECONDS
        call.resend_at = now + min(max(age, shortest), longest)
        if wait:
            call.resend_at = now + WAITING_RESEND_SECONDS
            call.body = to_json({**call.request, "wait_seconds": max(wait - age, 0.001)})
        return True

    def _unanswered(self) -> list[_Call]:
        calls = (call for each in self._calls.values() for call in each if not call.reply.done())
        return sorted(calls, key=lambda call: call.began)


def wait_seconds(request: Json) -> float:
    """How long a request, not yet checked, asks to wait."""
    default = DEFAULT_WAIT_SECONDS if request.get("type") == "task.wait" else 0
    wait = request.get("wait_seconds", default)
    return wait if isinstance(wait, int | float) and 0 < wait <= limits.WAIT_SECONDS else 0


def withdrawn(claim: Json) -> Json:
    """The resend that ends a claim's wait in the writer, so that it wins nothing."""
    return {**claim, "deadline": _LONG_AGO}


def _content(request: Json) -> Json:
    return {name: value for name, value in request.items() if name not in DELIVERY_FIELDS}


def _resend_group(call: _Call) -> tuple[str, str | None, bool]:
    return call.subject, call.traceparent, bool(wait_seconds(call.request))


def _settle(call: _Call, reply: Raw) -> None:
    try:
        call.reply.set_result(call.read(reply))
    except MsgspecError as error:
        call.reply.set_exception(error)


def _refuse(call: _Call, refusal: Refusal) -> None:
    _settle(call, Raw(failure(request_id(call.request), refusal)))


def result_of(reply: Json) -> Json:
    """A reply's `result`, or its refusal raised."""
    if reply["ok"]:
        result: Json = reply["result"]
        return result
    raise Refusal.from_wire(reply["error"])
