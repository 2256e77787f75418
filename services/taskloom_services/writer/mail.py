"""Opening the stream's messages into requests, and gathering the replies to them."""

from functools import partial
from typing import Final

from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom import limits
from taskloom.errors import InvalidCommand, Refusal, Unavailable
from taskloom.messages import failure, read_message, request_id
from taskloom.subjects import Sender
from taskloom_services.foundation import streams
from taskloom_services.foundation.dead_letters import store_dead_letter
from taskloom_services.foundation.replies import send_replies
from taskloom_services.writer.backlog import fetch_body
from taskloom_services.writer.inbox import Item, Letter, read_items
from taskloom_services.writer.sharing import compute

#: Checking this much takes a few milliseconds.
LONG_MESSAGE_BYTES: Final = 32 * limits.KIB


def workspace_of(message: Msg, partition: int) -> str:
    return message.subject.removeprefix(f"{streams.partition_prefix(partition)}.").partition(".")[0]


async def open_letter(nats: Client, partition: int, letter: Letter) -> list[Item]:
    message = letter.message
    if len(message.data) < letter.size:
        if (body := await fetch_body(nats, message)) is None:
            return []
        message.data = body
    if opened := await _open(nats, partition, message):
        sender, requests, is_array = opened
        read = partial(read_items, sender, requests, is_array=is_array)
        return await compute(read, is_long=letter.size > LONG_MESSAGE_BYTES)
    return []


async def turn_away(nats: Client, partition: int, message: Msg) -> None:
    """Answer a message for which its workspace's backlog has no room."""
    if opened := await _open(nats, partition, message):
        sender, requests, is_array = opened
        refusal = Unavailable(
            f"{limits.WAITING_MESSAGES:,} messages of this workspace are waiting already.",
            "Wait for their replies, then send this again with the same id.",
        )
        replies = [failure(request_id(each), refusal) for each in requests]
        await send_replies(nats, sender, replies, is_array=is_array)
    await message.ack()


async def _open(
    nats: Client, partition: int, message: Msg
) -> tuple[Sender, list[object], bool] | None:
    """The sender, the requests and whether they are an array. With no request, deal with it."""
    sender = Sender.of(message.subject, streams.partition_prefix(partition))
    if sender is None:
        unknown = Sender(workspace_of(message, partition), "", "")
        refusal = InvalidCommand("The subject's <client> is not [A-Za-z0-9_-]{1,64}.")
        await store_dead_letter(nats, unknown, message.data, refusal)
        return None
    try:
        requests, is_array = read_message(message.data)
    except Refusal as refusal:
        await store_dead_letter(nats, sender, message.data, refusal)
        await send_replies(nats, sender, [failure(None, refusal)], is_array=False)
        return None
    if not requests:
        await send_replies(nats, sender, [], is_array=True)
        return None
    return sender, requests, is_array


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


async def acknowledge(messages: list[Msg]) -> None:
    """Empties the list."""
    for message in messages:
        await message.ack()
    messages.clear()
