"""One workspace's claims that wait in the writer for a task to become ready."""

from collections.abc import Iterator
from datetime import datetime
from typing import Final

from taskloom import limits
from taskloom.errors import LimitExceeded
from taskloom_services.writer.inbox import Envelope, Item

ECHOES_KEPT: Final = 4
#: A message of one claim and up to this size is not weighed.
LIGHT_BYTES: Final = limits.KIB


class Waiters:
    """Kept only in memory: after a takeover, their callers' resends bring them back."""

    def __init__(self) -> None:
        self._by_receipt: dict[str | None, Item] = {}
        self._no_deadline_before: datetime | None = None
        self._last_admitted: Envelope | None = None

    def __bool__(self) -> bool:
        return bool(self._by_receipt)

    def __iter__(self) -> Iterator[Item]:
        """The longest waiting first."""
        return iter(self._by_receipt.values())

    def find(self, receipt: str | None) -> Item | None:
        return self._by_receipt.get(receipt)

    def add(self, item: Item) -> None:
        """Add a claim. A resend takes the place of its earlier copy, and waits no longer."""
        earlier = self._by_receipt.get(item.receipt)
        if earlier is None and len(self._by_receipt) >= limits.WAITING_CLAIMS:
            raise LimitExceeded(
                f"{limits.WAITING_CLAIMS:,} claims are already waiting in this workspace.",
                "Claim without `wait_seconds`, or with a higher `count` from fewer callers.",
            )
        if earlier is not item and _is_heavy(item):
            self._admit(item.envelope)
        if earlier is not None and earlier is not item:
            item.waits_until = earlier.waits_until
            item.echoes = earlier.echoes[-ECHOES_KEPT:]
            alone = len(earlier.envelope.replies) == 1
            if not (alone and earlier.envelope.sender == item.envelope.sender):
                item.echoes.append(earlier)
        self._by_receipt[item.receipt] = item
        if self._no_deadline_before and item.waits_until:
            self._no_deadline_before = min(self._no_deadline_before, item.waits_until)

    def discard(self, item: Item) -> None:
        if self._by_receipt.get(item.receipt) is item:
            del self._by_receipt[item.receipt]

    def next_deadline(self, now: datetime) -> datetime | None:
        """No wait ends before it. It may be that of a claim which has been answered since."""
        if not self._by_receipt:
            self._no_deadline_before = self._last_admitted = None
        elif self._no_deadline_before is None or self._no_deadline_before <= now:
            self._no_deadline_before = min(filter(None, (item.waits_until for item in self)))
        return self._no_deadline_before

    def _admit(self, envelope: Envelope) -> None:
        """A waiting claim keeps its whole message in memory, and the other replies to it."""
        if envelope is self._last_admitted:
            return
        held = {each.envelope for item in self for each in (item, *item.echoes) if _is_heavy(each)}
        size = sum(len(each.body) + sum(map(len, each.replies)) for each in held)
        if size + len(envelope.body) > limits.WAITING_CLAIM_BYTES:
            raise LimitExceeded(
                f"Over {limits.WAITING_CLAIM_BYTES // limits.MIB} MiB of messages would be waiting "
                "for a claim in them.",
                "Send a waiting claim in a message of its own.",
            )
        self._last_admitted = envelope


def _is_heavy(item: Item) -> bool:
    return len(item.envelope.replies) > 1 or len(item.envelope.body) > LIGHT_BYTES
