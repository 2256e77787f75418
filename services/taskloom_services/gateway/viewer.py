"""One caller's way through a workspace's events."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Final

from taskloom import limits
from taskloom.errors import LimitExceeded, Refusal, Unauthenticated, Unavailable
from taskloom.link import Link, result_of
from taskloom_services.foundation.database import OUTAGES
from taskloom_services.gateway.access import Access, Credential
from taskloom_services.gateway.feed import Feed, Frame

CHUNK_BYTES: Final = 64 * limits.KIB
CATCH_UP_EVENTS: Final = 256


@dataclass(frozen=True)
class Selection:
    task: str | None
    types: frozenset[str]
    only_notes: bool

    def includes(self, frame: Frame) -> bool:
        return (
            (self.task is None or (frame.subject == self.task and frame.type.startswith("task.")))
            and (not self.types or frame.type in self.types)
            and (frame.has_note or not self.only_notes)
        )


class Bearer:
    """A credential that streams were opened with. They share it, so that it is checked once."""

    def __init__(self, access: Access, credential: Credential, link: Link, interval: float) -> None:
        self.link = link
        self.interval = interval
        self._access = access
        self._credential = credential
        self._checked_at = time.monotonic()
        self._valid = True

    async def is_valid(self) -> bool:
        if self._valid and time.monotonic() - self._checked_at >= self.interval:
            self._checked_at = time.monotonic()
            try:
                self.link = await self._access.link(self._credential)
            except (LimitExceeded, Unavailable, *OUTAGES):
                pass  # These say nothing about the credential.
            except Refusal:
                self._valid = False
        return self._valid


class Viewer:
    def __init__(self, bearer: Bearer, selection: Selection, after: int) -> None:
        self._bearer = bearer
        self._selection = selection
        self._seq = after

    async def chunks(self, feed: Feed) -> AsyncIterator[bytes]:
        """Whole frames, with no gap and no repeat, until the feed closes or the viewer must go."""
        while await self._bearer.is_valid() and not feed.closed:
            try:
                live = feed.reaches_back_to(self._seq)
                chunk = self._from_feed(feed) if live else await self._from_log()
            except Refusal:
                return  # The response has begun. The caller learns the cause when it resumes.
            if chunk:
                yield chunk
            await feed.wait_past(self._seq, self._bearer.interval)

    def _from_feed(self, feed: Feed) -> bytes:
        chunk = bytearray()
        for frame in feed.frames_after(self._seq):
            if frame.type == "key.revoked" and frame.subject == self._bearer.link.sender.key:
                raise Unauthenticated.bad_key()
            self._seq = frame.seq
            if self._selection.includes(frame):
                chunk += frame.encoded
            if len(chunk) >= CHUNK_BYTES:
                break
        return bytes(chunk)

    async def _from_log(self) -> bytes:
        query = {
            "type": "event.list",
            "after": self._seq,
            "limit": CATCH_UP_EVENTS,
            "task": self._selection.task,
            "event_type": sorted(self._selection.types),
        }
        page = result_of(await self._bearer.link.query(query))
        self._seq = page["after"]
        frames = filter(self._selection.includes, map(Frame.of, page["events"]))
        return b"".join(frame.encoded for frame in frames)
