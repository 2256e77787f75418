"""Messages from the stream, and the requests in them."""

import asyncio
import hashlib
from collections import deque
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

QUEUED_BYTES: Final = 4 * limits.MESSAGE_BYTES
#: The least and the most that end a batch: about fifty and a thousand plain commands.
BATCH_BYTES: Final = (6 * limits.KIB, 128 * limits.KIB)

_canonical_json: Final = Encoder(order="sorted").encode


class Inbox:
    """Holds a bounded backlog. Beyond it, flow control leaves messages in the stream."""

    def __init__(self) -> None:
        self._messages: deque[Msg] = deque()
        self.bytes = 0
        self._filled = asyncio.Event()
        self._drained = asyncio.Event()

    async def put(self, message: Msg) -> None:
        while self.bytes > QUEUED_BYTES:
            self._drained.clear()
            await self._drained.wait()
        self._messages.append(message)
        self.bytes += len(message.data)
        self._filled.set()

    async def wait(self, seconds: float | None = None) -> None:
        """Until there is a message, the time is up, or somebody interrupts."""
        if not self._messages:
            self._filled.clear()
            await set_within(self._filled, seconds)

    def interrupt(self, _reason: object) -> None:
        self._filled.set()

    def take(self) -> list[Msg]:
        """Whatever has queued up, or part of a long queue: the rest is decided while it commits."""
        least, most = BATCH_BYTES
        enough = min(max(self.bytes // 3, least), most)
        batch, size = [], 0
        while self._messages and size < enough:
            batch.append(self._messages.popleft())
            size += len(batch[-1].data)
        self.bytes -= size
        self._drained.set()
        return batch


class Envelope(Struct, eq=False):
    """One message's requests. It is answered when the last of them is."""

    sender: Sender
    is_array: bool
    replies: list[bytes]
    unanswered: int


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
