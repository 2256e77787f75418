"""Looking at dead letters, replaying and discarding them.

A replay changes no task here. It sends commands to the writer, under the letter's own key and ids.
"""

import asyncio
from datetime import timedelta
from typing import Any, Final

import structlog

from taskloom import limits, queries
from taskloom.errors import Forbidden, InvalidCommand, NotReplayable, Unauthenticated
from taskloom.link import Json, Link
from taskloom.messages import COMMANDS, read_message, require_role
from taskloom.results import DeadLetter, Key, OpenedDeadLetter, Replayed
from taskloom_services.foundation import dead_letters
from taskloom_services.foundation.keys import valid_key_and_head
from taskloom_services.reader.context import Context, Result

PATIENCE_SECONDS: Final = 10

_BY_HAND: Final = "Send its commands yourself if they are still wanted, and discard it."

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def list_letters(context: Context, query: queries.ListDeadLetters) -> Result:
    letters = await dead_letters.list_all(context.nats, context.workspace)
    return {"dead_letters": letters[-query.limit :]}


async def get(context: Context, query: queries.GetDeadLetter) -> OpenedDeadLetter:
    kept = await dead_letters.find(context.nats, context.workspace, query.letter)
    return OpenedDeadLetter(kept.letter, dead_letters.as_text(kept.body), kept.is_whole)


async def discard(context: Context, query: queries.DiscardDeadLetter) -> Result:
    """One that is gone is no error, because the query may have been resent."""
    await dead_letters.discard(context.nats, context.workspace, query.letter)
    return {}


async def replay(context: Context, query: queries.ReplayDeadLetter) -> Replayed:
    while True:
        kept = await dead_letters.find(context.nats, context.workspace, query.letter)
        sender = await _sender(context, kept.letter)
        body = _body_to_send(kept, query.body, sender)
        requests = _checked(body, context.caller)
        if kept.letter.replayed_at is not None:
            break
        # Recorded first: another body, with other ids, would apply the letter a second time.
        kept.letter.replayed_at, kept.letter.replayed_by = context.now, context.caller.actor
        kept.body, kept.is_whole = body, True
        if await dead_letters.swap(context.nats, context.workspace, kept):
            break
    log.info(
        "a dead letter is replayed",
        workspace=context.workspace,
        letter=query.letter,
        by=context.caller.key,
        sender=sender.key,
    )
    async with Link(context.nats, context.workspace, sender.key, timeout=PATIENCE_SECONDS) as link:
        return Replayed(kept.letter, await asyncio.gather(*link.commands_in_order(requests)))


async def _sender(context: Context, letter: DeadLetter) -> Key:
    if context.now - letter.received_at > timedelta(hours=limits.RECEIPT_HOURS):
        raise NotReplayable(
            f"{letter.id} is over {limits.RECEIPT_HOURS} hours old, so no receipt would show "
            "whether its sender has tried again.",
            _BY_HAND,
        )
    try:
        return (await valid_key_and_head(context.pool, context.workspace, letter.key))[0]
    except Unauthenticated:
        raise NotReplayable(f"The key that sent {letter.id} is not valid now.", _BY_HAND) from None


def _body_to_send(kept: dead_letters.Kept, corrected: str | None, sender: Key) -> bytes:
    letter = kept.letter
    if corrected is None or corrected.encode() == kept.body:
        if not kept.is_whole:
            raise NotReplayable(f"Only the start of {letter.id} was kept.", _BY_HAND)
        return kept.body
    if letter.replayed_at is not None:
        raise NotReplayable(
            f"{letter.replayed_by} has replayed {letter.id} with another body.",
            "Replay it without a body to see how that went.",
        )
    # An admin can make a key for any other actor, but may not speak for these.
    if sender.subject is not None:
        raise Forbidden(f"{sender.actor} uses single sign-on, so nobody edits theirs.", _BY_HAND)
    return corrected.encode()


def _checked(body: bytes, replayer: Key) -> list[Json]:
    """A slip in a correction must not use up the letter's one replay."""
    requests: list[Any] = read_message(body)[0]
    if not requests:
        raise InvalidCommand("The body holds no command.", "To drop the letter, discard it.")
    for request in requests:
        command = COMMANDS.parse(request)
        require_role(replayer.role, command.role, f"Replaying {command.type}")
        request.pop("wait_seconds", None)
    return requests
