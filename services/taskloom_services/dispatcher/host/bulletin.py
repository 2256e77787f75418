"""Publishing a host's status, and waking those who watch it."""

import asyncio
import os
from typing import Any

from msgspec.structs import replace

from taskloom_services.dispatcher.host.facts import State, Status
from taskloom_services.dispatcher.host.folder import Folder, save


class Bulletin:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._watchers: set[asyncio.StreamWriter] = set()
        self.status = Status(pid=os.getpid())
        # Its presence is what keeps the launch from starting twice.
        save(folder.status, self.status)

    def update(self, **facts: Any) -> None:
        self.status = replace(self.status, **facts)
        if self._folder.spec.exists():
            save(self._folder.status, self.status)
        self.changed()

    def changed(self) -> None:
        for watcher in self._watchers:
            if self.status.state is State.ENDED:
                watcher.close()
            elif not watcher.transport.get_write_buffer_size():
                watcher.write(b".")

    async def signal_changes(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Returns when the watcher has left, or the session has ended."""
        self._watchers.add(writer)
        try:
            self.changed()  # Something may have happened while it connected.
            await reader.read()
        finally:
            self._watchers.discard(writer)
