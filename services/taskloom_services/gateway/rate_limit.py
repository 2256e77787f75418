"""How often one key may call the gateway."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from typing import Final

from taskloom.errors import LimitExceeded

#: A key that has been quiet may spend this many seconds' worth of requests at once.
BURST_SECONDS: Final = 5


class RateLimit:
    """A token bucket for each key, kept as the time at which it will be full again."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def __len__(self) -> int:
        return len(self._full_at)

    def spend(self, key: Hashable, now: float) -> None:
        if not self._per_second:
            return
        self._forget_full(now)
        owed = max(self._full_at.get(key, now) - now, 0)
        cost = 1 / self._per_second
        wait = owed + cost - max(BURST_SECONDS, cost)
        if wait > 0:
            seconds = math.ceil(wait * 1000) / 1000
            raise LimitExceeded(
                f"This key is over its limit of {self._per_second:g} requests a second.",
                f"Try again in {seconds:g} s, or send several commands in one request.",
                retry_after_seconds=seconds,
            )
        self._full_at[key] = now + owed + cost
        self._full_at.move_to_end(key)

    def _forget_full(self, now: float) -> None:
        """A full bucket is the same as none, so only the last few seconds' callers take memory."""
        while self._full_at and next(iter(self._full_at.values())) <= now:
            self._full_at.popitem(last=False)
