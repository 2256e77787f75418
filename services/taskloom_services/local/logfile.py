"""Logs of bounded size."""

import logging.handlers
import os
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Final

from taskloom.limits import KIB, MIB
from taskloom_services.local.files import private_folder

LOG_BYTES: Final = 5 * MIB
LINE_CHARACTERS: Final = 64 * KIB
RECENT_LINES: Final = 12

_DRAIN_SECONDS: Final = 1


class LogFile:
    """When it is full it becomes `<name>.1`, in place of the one before."""

    def __init__(self, path: Path, most_bytes: int = LOG_BYTES) -> None:
        private_folder(path.parent)
        self.path = path
        self.recent: deque[str] = deque(maxlen=RECENT_LINES)
        self._copier: threading.Thread | None = None
        self._file = logging.handlers.RotatingFileHandler(
            path, maxBytes=most_bytes, backupCount=1, encoding="utf-8", delay=True
        )

    def write(self, line: str) -> None:
        self.recent.append(line)
        self._file.handle(logging.makeLogRecord({"msg": line}))

    def open_pipe(self, hear: Callable[[str], None] = lambda _line: None) -> int:
        """A descriptor whose lines go to this log, and to `hear`. The caller closes it."""
        reading, writing = os.pipe()
        self.recent.clear()
        # A thread, so that a busy event loop never makes a child wait on a full pipe.
        self._copier = threading.Thread(target=self._copy, args=[reading, hear], daemon=True)
        self._copier.start()
        return writing

    def drain(self) -> None:
        """Wait for the last words of a program that has ended."""
        if self._copier:
            self._copier.join(_DRAIN_SECONDS)

    def _copy(self, descriptor: int, hear: Callable[[str], None]) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as pipe:
            while line := pipe.readline(LINE_CHARACTERS):
                self.write(line.rstrip("\n"))
                hear(line)
        self._file.close()
