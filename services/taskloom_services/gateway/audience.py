"""Everybody who has an event stream open: a feed for each workspace, a bound for each key."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from weakref import WeakValueDictionary

from taskloom.errors import LimitExceeded
from taskloom.link import Link
from taskloom.subjects import Sender
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.access import Access, Credential
from taskloom_services.gateway.feed import Feed
from taskloom_services.gateway.viewer import Bearer


class Audience:
    def __init__(self, runtime: Runtime, access: Access) -> None:
        self._runtime = runtime
        self._access = access
        self._feeds: dict[str, Feed] = {}
        self._seats: Counter[tuple[str, str]] = Counter()
        self._bearers: WeakValueDictionary[Credential, Bearer] = WeakValueDictionary()

    def bearer(self, credential: Credential, link: Link) -> Bearer:
        """For a credential that has just been accepted."""
        interval = self._runtime.settings.stream_check_seconds
        fresh = Bearer(self._access, credential, link, interval)
        return self._bearers.setdefault(credential, fresh)

    @contextlib.contextmanager
    def seat(self, sender: Sender, head: int) -> Iterator[Feed]:
        """The feed of the sender's workspace, whose log has reached `head`."""
        workspace, key, _ = sender
        self._check_room(self._seats[workspace, key])
        feed = self._feeds.get(workspace)
        if feed is None or feed.closed:
            feed = self._feeds[workspace] = Feed(self._runtime, workspace, head)
        feed.viewers += 1
        self._seats[workspace, key] += 1
        try:
            yield feed
        finally:
            self._seats[workspace, key] -= 1
            if not self._seats[workspace, key]:
                del self._seats[workspace, key]
            feed.viewers -= 1
            if not feed.viewers:
                feed.close()
                if self._feeds.get(workspace) is feed:
                    del self._feeds[workspace]

    def dismiss(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def _check_room(self, taken: int) -> None:
        settings = self._runtime.settings
        if taken >= settings.streams_per_key:
            raise LimitExceeded(
                f"This key has {taken:,} streams open, which is the limit.",
                "Close one. A single stream can carry every event of the workspace.",
                limit=settings.streams_per_key,
                retry_after_seconds=settings.stream_check_seconds,
            )
