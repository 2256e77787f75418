"""One workspace's claims that wait in the writer for a task to become ready."""

from collections.abc import Iterator
from datetime import datetime
from typing import Final

from taskloom import limits
from taskloom.errors import LimitExceeded
from taskloom_services.writer.inbox import Item

ECHOES_KEPT: Final = 4


class Waiters:
    """Kept only in memory: after a takeover, their callers' resends bring them back."""

    def __init__(self) -> None:
        self._by_receipt: dict[str | None, Item] = {}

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
        if earlier is not None and earlier is not item:
            item.waits_until = earlier.waits_until
            item.echoes = earlier.echoes[-ECHOES_KEPT:]
            alone = len(earlier.envelope.replies) == 1
            if not (alone and earlier.envelope.sender == item.envelope.sender):
                item.echoes.append(earlier)
        self._by_receipt[item.receipt] = item

    def discard(self, item: Item) -> None:
        if self._by_receipt.get(item.receipt) is item:
            del self._by_receipt[item.receipt]

    def next_deadline(self) -> datetime | None:
        return min(
            filter(None, (item.waits_until for item in self._by_receipt.values())), default=None
        )
