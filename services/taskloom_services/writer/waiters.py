"""Claims that wait in the writer for a task to become ready."""

from collections.abc import Iterator
from datetime import datetime

from taskloom_services.writer.inbox import Item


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
        """Add a claim. A resend takes the place of its earlier copy."""
        earlier = self._by_receipt.get(item.receipt, item)
        self._by_receipt[item.receipt] = item
        if earlier is item:
            return
        item.echoes = earlier.echoes
        alone = len(earlier.envelope.replies) == 1
        if not (alone and earlier.envelope.sender == item.envelope.sender):
            item.echoes.append(earlier)

    def discard(self, item: Item) -> None:
        if self._by_receipt.get(item.receipt) is item:
            del self._by_receipt[item.receipt]

    def next_deadline(self) -> datetime | None:
        return min(
            filter(None, (item.waits_until for item in self._by_receipt.values())), default=None
        )
