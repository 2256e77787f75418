"""Opening the stream's messages into requests, and gathering the replies to them."""

from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom.errors import InvalidCommand, Refusal
from taskloom.messages import failure, read_message
from taskloom.subjects import Sender
from taskloom_services.foundation import streams
from taskloom_services.foundation.dead_letters import store_dead_letter
from taskloom_services.foundation.replies import send_replies
from taskloom_services.writer.inbox import Item, read_items


async def open_message(nats: Client, partition: int, message: Msg) -> list[Item]:
    prefix = streams.partition_prefix(partition)
    sender = Sender.of(message.subject, prefix)
    if sender is None:
        workspace = message.subject.removeprefix(f"{prefix}.").partition(".")[0]
        refusal = InvalidCommand("The subject's <client> is not [A-Za-z0-9_-]{1,64}.")
        await store_dead_letter(nats, Sender(workspace, "", ""), message.data, refusal)
        return []
    try:
        requests, is_array = read_message(message.data)
    except Refusal as refusal:
        await store_dead_letter(nats, sender, message.data, refusal)
        await send_replies(nats, sender, [failure(None, refusal)], is_array=False)
        return []
    if not requests:
        await send_replies(nats, sender, [], is_array=True)
    return read_items(sender, requests, is_array=is_array)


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
