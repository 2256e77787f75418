"""Command messages that could not be read, and commands that the server failed on."""

import contextlib
import hashlib
import re
from datetime import UTC, datetime
from typing import Final

import structlog
from msgspec import Struct
from msgspec.json import Decoder
from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.js.api import Header, RawStreamMsg
from nats.js.errors import APIError, NotFoundError

from taskloom import limits
from taskloom.errors import DeadLetterNotFound, Refusal
from taskloom.results import DeadLetter
from taskloom.subjects import SUBJECT_PART, Sender
from taskloom.wire import to_json
from taskloom_services.foundation import streams

EXCERPT_BYTES: Final = 1024
STORE_SECONDS: Final = 1

_WRONG_LAST_SEQUENCE: Final = (10071, 10164)

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Kept(Struct):
    letter: DeadLetter
    body: bytes
    """Its start, if it was too long. Once it is replayed, the body that was sent."""
    is_whole: bool
    revision: int = 0


_read: Final = Decoder(Kept).decode


async def store(nats: Client, sender: Sender, body: bytes, refusal: Refusal) -> None:
    if not re.fullmatch(SUBJECT_PART, sender.workspace):
        return
    letter = DeadLetter(
        # By content, so that a sender's retries and the stream's redeliveries make one letter.
        id=hashlib.sha256(f"{sender.key} ".encode() + body).hexdigest()[:16],
        key=sender.key,
        client=sender.client,
        received_at=datetime.now(UTC),
        code=refusal.code,
        reason=refusal.message,
        size=len(body),
        excerpt=as_text(body[:EXCERPT_BYTES]),
    )
    kept = Kept(letter, body[: limits.DEAD_LETTER_BYTES], len(body) <= limits.DEAD_LETTER_BYTES)
    all_of_them = streams.dead_letters(sender.workspace)
    try:
        # One that is kept already stays as it is, or the record of its replay would be lost.
        if await swap(nats, sender.workspace, kept):
            await nats.jetstream(timeout=STORE_SECONDS).purge_stream(
                streams.DEAD_LETTERS, subject=all_of_them, keep=limits.DEAD_LETTERS
            )
    except NatsError as error:  # Its sender has the refusal, and other commands must go on.
        log.warning("a dead letter may be lost", workspace=sender.workspace, cause=repr(error))


async def list_all(nats: Client, workspace: str) -> list[DeadLetter]:
    """Oldest first."""
    letters: list[DeadLetter] = []
    seq = 1
    with contextlib.suppress(NotFoundError):
        while len(letters) < limits.DEAD_LETTERS:
            message = await nats.jetstream().get_msg(
                streams.DEAD_LETTERS, seq, streams.dead_letters(workspace), next=True
            )
            kept = _opened(message)
            letters.append(kept.letter)
            seq = kept.revision + 1
    return letters


async def find(nats: Client, workspace: str, letter: str) -> Kept:
    subject = streams.dead_letters(workspace, letter)
    try:
        return _opened(await nats.jetstream().get_last_msg(streams.DEAD_LETTERS, subject))
    except NotFoundError:
        raise DeadLetterNotFound(
            f"There is no dead letter {letter}.", "See `taskloom dead-letters`.", letter=letter
        ) from None


async def swap(nats: Client, workspace: str, kept: Kept) -> bool:
    """Store a new or changed letter, unless somebody else has stored it meanwhile."""
    unchanged = {Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(kept.revision)}
    subject = streams.dead_letters(workspace, kept.letter.id)
    try:
        await nats.jetstream().publish(subject, to_json(kept), STORE_SECONDS, headers=unchanged)
    except APIError as error:
        if error.err_code in _WRONG_LAST_SEQUENCE:
            return False
        raise
    return True


async def discard(nats: Client, workspace: str, letter: str) -> None:
    subject = streams.dead_letters(workspace, letter)
    await nats.jetstream().purge_stream(streams.DEAD_LETTERS, subject=subject)


def as_text(body: bytes) -> str:
    return body.decode(errors="backslashreplace")


def _opened(message: RawStreamMsg) -> Kept:
    kept = _read(message.data or b"")
    kept.revision = message.seq or 0
    return kept
