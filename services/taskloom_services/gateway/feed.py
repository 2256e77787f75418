"""A workspace's latest events, encoded once for all who watch them."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Final, NamedTuple, Self

import structlog

from taskloom import limits
from taskloom.link import Json
from taskloom.subscription import join
from taskloom.wire import to_json
from taskloom_services.foundation.event_log import read_events
from taskloom_services.foundation.runtime import Runtime, is_outage

#: A viewer that is further behind than this reads the log.
WINDOW_BYTES: Final = 4 * limits.MIB

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Frame(NamedTuple):
    """One server-sent event, with what viewers filter on."""

    seq: int
    type: str
    subject: str
    has_note: bool
    encoded: bytes

    @classmethod
    def of(cls, event: Json) -> Self:
        seq, event_type = event["data"]["seq"], event["type"]
        encoded = b"id: %d\nevent: %b\ndata: %b\n\n" % (seq, event_type.encode(), to_json(event))
        return cls(seq, event_type, event["subject"], "note_kind" in event["data"], encoded)


class Feed:
    """It keeps nothing for any one viewer, so a slow one costs no memory and holds nobody up."""

    def __init__(self, runtime: Runtime, workspace: str, head: int) -> None:
        self.viewers = 0
        self.closed = False
        self._runtime = runtime
        self._workspace = workspace
        self._head = head
        self._window: dict[int, Frame] = {}
        self._window_bytes = 0
        self._changed = asyncio.Event()
        self._following = asyncio.create_task(self._follow())

    def reaches_back_to(self, seq: int) -> bool:
        return seq >= self._head - len(self._window)

    def frames_after(self, seq: int) -> Iterator[Frame]:
        return (self._window[each] for each in range(seq + 1, self._head + 1))

    async def wait_past(self, seq: int, patience: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while self._head <= seq and not self.closed:
                    await self._changed.wait()

    def close(self) -> None:
        self.closed = True
        self._following.cancel()
        self._wake_viewers()

    async def _follow(self) -> None:
        events = join(self._runtime.nats, self._workspace, self._head, self._replay)
        try:
            async with contextlib.aclosing(events):
                async for event in events:
                    self._append(Frame.of(event))
        except Exception:
            log.exception("a feed failed, and its viewers must resume", workspace=self._workspace)
            self.close()

    async def _replay(self, after: int) -> tuple[list[Json], bool]:
        # Not by `event.list`, which needs some viewer's key: that may be revoked at any time.
        try:
            events = await read_events(self._runtime.pool, self._workspace, after)
        except Exception as error:
            if not is_outage(error):
                raise
            events = []
        return events, bool(events)

    def _append(self, frame: Frame) -> None:
        self._head = frame.seq
        self._window[frame.seq] = frame
        self._window_bytes += len(frame.encoded)
        while self._window_bytes > WINDOW_BYTES:
            oldest = self._window.pop(self._head - len(self._window) + 1)
            self._window_bytes -= len(oldest.encoded)
        self._wake_viewers()

    def _wake_viewers(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
