"""Messages from the stream, and the requests in them."""

import asyncio
import dataclasses
import hashlib
from collections import defaultdict, deque
from datetime import datetime
from typing import Final

from msgspec import Struct, field
from msgspec.json import Encoder
from nats.aio.msg import Msg

from taskloom import limits
from taskloom.commands import Command
from taskloom.errors import Refusal
from taskloom.messages import COMMANDS, DELIVERY_FIELDS, request_id
from taskloom.subjects import Sender
from taskloom.waking import set_within
from taskloom.wire import UNENCODABLE
from taskloom_services.foundation.tracing import Span

#: Beyond this much, only the stream keeps the bodies of a workspace's waiting messages.
HELD_BYTES: Final = limits.MESSAGE_BYTES
#: The least and the most that end a batch: about fifty and a thousand plain commands.
BATCH_BYTES: Final = (6 * limits.KIB, 128 * limits.KIB)

_canonical_json: Final = Encoder(order="sorted").encode


class Letter(Struct):
    message: Msg
    size: int
    """Of its body, also while that is left in the stream."""


class Inbox:
    """One workspace's backlog, in the order of its arrival."""

    def __init__(self) -> None:
        self._letters: deque[Letter] = deque()
        self.bytes = 0
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._letters)

    @property
    def is_full(self) -> bool:
        return len(self._letters) >= limits.WAITING_MESSAGES

    def put(self, message: Msg) -> None:
        size = len(message.data)
        if self.bytes > HELD_BYTES:
            message = dataclasses.replace(message, data=b"")
        self._letters.append(Letter(message, size))
        self.bytes += size
        self._filled.set()

    async def wait(
        self, seconds: float | None = None, *, unless: asyncio.Task[None] | None = None
    ) -> None:
        """Until there is a message, the time is up, or the given job is done."""
        if not self._letters:
            filled = self._filled = asyncio.Event()
            if unless:
                unless.add_done_callback(lambda _: filled.set())
            await set_within(filled, seconds)

    def clear(self) -> None:
        self._letters.clear()
        self.bytes = 0

    def take(self) -> list[Letter]:
        """Whatever has queued up, or part of a long queue: the rest is decided while it commits."""
        least, most = BATCH_BYTES
        enough = min(max(self.bytes // 3, least), most)
        batch, size = [], 0
        while self._letters and size < enough:
            batch.append(self._letters.popleft())
            size += batch[-1].size
        self.bytes -= size
        return batch


class Envelope(Struct, eq=False):
    """One message's requests. It is answered when the last of them is."""

    sender: Sender
    is_array: bool
    replies: list[bytes]
    unanswered: int
    body: bytes = b""
    """The message as it came, from which a dead letter is cut."""
    failed: list[int] | None = None
    """The positions of the requests that the server failed on."""
    span: "Span | None" = None
    traceparent: str | None = None


class Item(Struct, eq=False):
    """One request."""

    envelope: Envelope
    position: int
    id: str | None
    command: Command | Refusal
    receipt: str | None = None
    """The name of its receipt. One that cannot be stored has none."""
    digest: int = 0
    waits_until: datetime | None = None
    echoes: list["Item"] = field(default_factory=list)
    """Earlier copies of this waiting claim, which get the same reply."""


def alike_together(messages: list[list[Item]]) -> list[Item]:
    """The requests of messages that came at once, with each sender's still in their order.

    Only consecutive events of one type share a NATS message, so like is put next to like.
    """
    sent: defaultdict[Sender, int] = defaultdict(int)
    rounds: defaultdict[int, dict[type, list[Item]]] = defaultdict(dict)
    for items in filter(None, messages):
        sender = items[0].envelope.sender
        rounds[sent[sender]].setdefault(type(items[0].command), []).extend(items)
        sent[sender] += 1
    return [item for groups in rounds.values() for group in groups.values() for item in group]


def receipt_name(sender: Sender, command_id: str) -> str:
    return f"{sender.workspace}.{sender.key}.{command_id}"


def read_items(sender: Sender, requests: list[object], *, is_array: bool) -> list[Item]:
    envelope = Envelope(sender, is_array, [b""] * len(requests), len(requests))
    return [_read_item(envelope, position, raw) for position, raw in enumerate(requests)]


def _read_item(envelope: Envelope, position: int, raw: object) -> Item:
    try:
        command = COMMANDS.parse(raw)
        item = Item(envelope, position, command.id, command)
    except Refusal as refusal:
        # Its frames would keep the whole request alive, at 25 times the size of its message.
        refusal.__traceback__ = refusal.__context__ = None
        item = Item(envelope, position, request_id(raw), refusal)
    if item.id is None or not isinstance(raw, dict):
        return item
    for name in DELIVERY_FIELDS:
        raw.pop(name, None)
    try:
        content = _canonical_json(raw)
    except UNENCODABLE:
        return item
    item.digest = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)
    item.receipt = receipt_name(envelope.sender, item.id)
    return item
