"""Command messages that could not be read at all, kept for an admin to look at."""

import contextlib
import re
from datetime import UTC, datetime
from typing import Any, Final

from nats.aio.client import Client
from nats.js.errors import NotFoundError

from taskloom.errors import Refusal
from taskloom.results import DeadLetter
from taskloom.subjects import SUBJECT_PART, Sender
from taskloom.wire import from_json, to_json
from taskloom_services.foundation import streams

EXCERPT_BYTES: Final = 1024


async def store_dead_letter(nats: Client, sender: Sender, body: bytes, refusal: Refusal) -> None:
    if not re.fullmatch(SUBJECT_PART, sender.workspace):
        return
    letter = DeadLetter(
        key=sender.key,
        client=sender.client,
        received_at=datetime.now(UTC),
        reason=refusal.message,
        size=len(body),
        excerpt=body[:EXCERPT_BYTES].decode(errors="backslashreplace"),
    )
    await nats.publish(streams.dead_letters(sender.workspace), to_json(letter))


async def list_dead_letters(nats: Client, workspace: str) -> list[dict[str, Any]]:
    """Oldest first. The stream keeps only a few for each workspace."""
    jetstream = nats.jetstream()
    letters: list[dict[str, Any]] = []
    seq = 1
    with contextlib.suppress(NotFoundError):
        while len(letters) < streams.DEAD_LETTERS_KEPT:
            message = await jetstream.get_msg(
                streams.DEAD_LETTERS, seq, streams.dead_letters(workspace), next=True
            )
            letters.append(from_json(message.data or b""))
            seq = (message.seq or seq) + 1
    return letters
