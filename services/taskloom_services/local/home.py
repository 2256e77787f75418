"""The files in a home, and the record of the server that runs there. It must stay light."""

import json
import signal
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Final, NamedTuple, Protocol

from taskloom_services.foundation.processes.identity import Identity, end_all
from taskloom_services.local.files import write_private

LEFTOVER_SECONDS: Final = 15


@dataclass
class Summary:
    """What a server that is ready tells about itself. It holds no secret."""

    url: str
    nats_url: str
    dashboard: str
    """The first workspace's board."""
    other_dashboards: str
    """That of any other, with `{workspace}` for its name."""
    postgres: str
    nats: str
    warnings: list[str]
    agents: list[str] = field(default_factory=list)
    """Those that its dispatcher launches."""


class Audience(Protocol):
    """Whoever waits for a server to start."""

    def progress(self, text: str) -> None: ...

    def ready(self, summary: Summary, *, already_running: bool) -> None: ...


@dataclass
class Record:
    supervisor: Identity
    children: dict[str, Identity | None] = field(default_factory=dict)
    restarts: dict[str, int] = field(default_factory=dict)
    summary: Summary | None = None
    """Only while it is ready."""


class Ports(NamedTuple):
    gateway: int = 0
    nats: int = 0
    postgres: int = 0


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = folder / "server.lock"
        self.logs = folder / "logs"
        self.postgres = folder / "postgres"
        self.nats = folder / "nats"
        self._record = folder / "server.json"
        self._ports = folder / "ports.json"

    def record(self) -> Record | None:
        """It outlives a server that was killed."""
        try:
            stored = json.loads(self._record.read_bytes())
            return Record(
                Identity(*stored["supervisor"]),
                {name: each and Identity(*each) for name, each in stored["children"].items()},
                stored["restarts"],
                stored["summary"] and Summary(**stored["summary"]),
            )
        except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
            return None

    def running(self) -> Record | None:
        record = self.record()
        return record if record and record.supervisor.alive else None

    def save_record(self, record: Record) -> None:
        write_private(self._record, json.dumps(asdict(record)))

    def clear_leftovers(self) -> None:
        """End whatever the last server left running. The caller holds the lock."""
        if record := self.record():
            # Not SIGTERM, on which Postgres waits for its clients to leave.
            end_all(list(filter(None, record.children.values())), signal.SIGINT, LEFTOVER_SECONDS)
        self._record.unlink(missing_ok=True)

    def last_ports(self) -> Ports:
        try:
            return Ports(**json.loads(self._ports.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return Ports()

    def save_ports(self, ports: Ports) -> None:
        write_private(self._ports, json.dumps(ports._asdict()))
