"""Opening the stream's messages into requests, and gathering the replies to them."""

import json
import re
import time
from functools import partial
from typing import Final

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom import limits
from taskloom.errors import Internal, InvalidCommand, Refusal, Unavailable
from taskloom.messages import failure, read_message, request_id
from taskloom.subjects import SUBJECT_PART, SYSTEM, Sender
from taskloom_services.foundation import dead_letters, streams
from taskloom_services.foundation.replies import send_replies
from taskloom_services.writer import metrics, traces
from taskloom_services.writer.backlog import fetch_body
from taskloom_services.writer.inbox import Envelope, Item, Letter, read_items
from taskloom_services.writer.sharing import compute

#: Checking this much takes a few milliseconds.
LONG_MESSAGE_BYTES: Final = 32 * limits.KIB

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def workspace_of(message: Msg, partition: int) -> str:
    return message.subject.removeprefix(f"{streams.partition_prefix(partition)}.").partition(".")[0]


async def open_letter(nats: Client, partition: int, letter: Letter) -> list[Item]:
    message = letter.message
    if len(message.data) < letter.size:
        if (body := await fetch_body(nats, message)) is None:
            return []
        message.data = body
    if opened := await _open(nats, partition, message, keep=True):
        sender, requests, is_array = opened
        read = partial(read_items, sender, requests, is_array=is_array)
        items = await compute(read, is_long=letter.size > LONG_MESSAGE_BYTES)
        items[0].envelope.body = message.data
        traces.begin(message, items)
        return items
    return []


async def turn_away(nats: Client, partition: int, message: Msg) -> None:
    """Answer a message for which its workspace's backlog has no room."""
    # It makes no dead letter, since every workspace would wait while that is stored.
    if opened := await _open(nats, partition, message, keep=False):
        sender, requests, is_array = opened
        full = Unavailable(
            f"{limits.WAITING_MESSAGES:,} messages of this workspace are waiting already.",
            "Wait for their replies, then send this again with the same id.",
        )
        replies = [failure(request_id(each), full) for each in requests]
        metrics.REFUSALS.labels(full.code).inc(len(requests))
        await send_replies(nats, sender, replies, is_array=is_array)
    await message.ack()


async def _open(
    nats: Client, partition: int, message: Msg, *, keep: bool
) -> tuple[Sender, list[object], bool] | None:
    """The sender, the requests and whether they are an array. With no request, deal with it."""
    sender = Sender.of(message.subject, streams.partition_prefix(partition))
    if sender is None:
        *_, workspace, key, _ = message.subject.split(".")
        sender = Sender(workspace, key if re.fullmatch(SUBJECT_PART, key) else "", "")
        misaddressed = InvalidCommand("The subject's <client> is not [A-Za-z0-9_-]{1,64}.")
        if keep:
            await _set_aside(nats, sender, message.data, misaddressed)
        return None
    try:
        requests, is_array = read_message(message.data)
    except Refusal as unreadable:
        if keep:
            await _set_aside(nats, sender, message.data, unreadable)
        await send_replies(nats, sender, [failure(None, unreadable)], is_array=False)
        return None
    if not requests:
        await send_replies(nats, sender, [], is_array=True)
        return None
    metrics.COMMANDS.inc(len(requests))
    return sender, requests, is_array


def refusal(item: Item, cause: Refusal) -> bytes:
    """The reply to a refused request. It is counted, and kept if the fault was ours."""
    envelope = item.envelope
    metrics.REFUSALS.labels(cause.code).inc()
    if envelope.span:
        traces.refused(envelope.span, item, cause)
    # The server's own services try again by themselves.
    if isinstance(cause, Internal) and envelope.sender.key != SYSTEM:
        envelope.failed = [*(envelope.failed or ()), item.position]
    return failure(item.id, cause)


async def answer(nats: Client, item: Item, reply: bytes) -> None:
    """Give a request its reply. A message is answered once all of its requests have one."""
    for each in (item, *item.echoes):
        envelope = each.envelope
        if envelope.replies[each.position]:
            continue
        envelope.replies[each.position] = reply
        envelope.unanswered -= 1
        if not envelope.unanswered:
            await send_replies(nats, envelope.sender, envelope.replies, is_array=envelope.is_array)
            if envelope.span:
                envelope.span.end()
            if envelope.failed:
                await _set_aside(
                    nats,
                    envelope.sender,
                    _failed_part(envelope),
                    Internal.logged(),
                    envelope.traceparent,
                )


def _failed_part(envelope: Envelope) -> bytes:
    if not envelope.is_array:
        return envelope.body
    requests, _ = read_message(envelope.body)
    return json.dumps([requests[at] for at in sorted(set(envelope.failed or ()))]).encode()


async def _set_aside(
    nats: Client, sender: Sender, body: bytes, cause: Refusal, trace: str | None = None
) -> None:
    metrics.DEAD_LETTERS.inc()
    about = {"workspace": sender.workspace[: limits.NAME_CHARACTERS], "key": sender.key}
    log.info("kept a dead letter", **about, code=cause.code, traceparent=trace)
    await dead_letters.store(nats, sender, body, cause)


async def acknowledge(messages: list[Msg]) -> None:
    """Empties the list."""
    for message in messages:
        await message.ack()
        metrics.LATENCY.observe(max(time.time() - message.metadata.timestamp.timestamp(), 0))
    messages.clear()
