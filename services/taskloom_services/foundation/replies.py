"""Answering a request message."""

from nats.aio.client import Client

from taskloom import limits
from taskloom.errors import LimitExceeded
from taskloom.messages import json_array, split_by_size
from taskloom.subjects import Sender


def page_bytes(nats: Client) -> int:
    """How much of a list goes in one message. An operator's server may carry less than ours."""
    return min(limits.PAGE_BYTES, nats.max_payload // 2)


def fitting(reply: bytes, max_payload: int) -> bytes:
    if len(reply) + len(b"[]") > max_payload:
        raise LimitExceeded(
            f"The reply would be over the {max_payload:,} bytes that this NATS server carries.",
            "Work with fewer tasks or shorter texts at a time, or raise its `max_payload`.",
        )
    return reply


async def send_replies(
    nats: Client, sender: Sender, replies: list[bytes], *, is_array: bool
) -> None:
    """Answer on the subject that follows from the request's, never on one that it supplied."""
    if not is_array:
        await nats.publish(sender.replies, replies[0])
        return
    for group in list(split_by_size(replies, nats.max_payload, len(replies))) or [[]]:
        await nats.publish(sender.replies, json_array(group))
