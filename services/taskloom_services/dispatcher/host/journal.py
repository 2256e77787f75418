"""The durable record of which prompts reached the agent."""

import os
from pathlib import Path

import msgspec

from taskloom_services.dispatcher.host.facts import Evidence


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path

    def record(self, delivery: str, evidence: Evidence) -> None:
        """It is on disk when this returns."""
        is_new = not self._path.exists()
        with self._path.open("ab", buffering=0) as file:
            file.write(msgspec.json.encode((delivery, evidence)) + b"\n")
            os.fsync(file.fileno())
        if is_new:
            folder = os.open(self._path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)

    def evidence(self, delivery: str) -> Evidence:
        try:
            *whole_lines, _torn = self._path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return Evidence.NONE
        latest = dict(msgspec.json.decode(line, type=tuple[str, Evidence]) for line in whole_lines)
        return latest.get(delivery, Evidence.NONE)
