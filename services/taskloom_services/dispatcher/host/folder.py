"""A host's folder. All that it reports is here, so it can be read after the host has gone."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Final, TypeVar

import msgspec

from taskloom_services.foundation.files import replace_file, try_flock

#: The shortest limit on the length of a socket's path, which is macOS's.
_SOCKET_PATH_BYTES: Final = 103

_Fact = TypeVar("_Fact")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.spec = path / "spec.json"
        self.status = path / "status.json"
        self.journal = path / "journal.jsonl"
        self.transcript = path / "transcript.jsonl"
        self.processes = path / "processes.json"
        self.log = path / "host.log"
        self.socket = path / "socket"

    @contextlib.contextmanager
    def lock_if_free(self) -> Iterator[int | None]:
        """A host inherits this lock and keeps it for life, so None means that one is running."""
        lock = os.open(self.path, os.O_RDONLY)
        try:
            yield lock if try_flock(lock) else None
        finally:
            os.close(lock)

    def has_host(self) -> bool:
        try:
            lock = os.open(self.path, os.O_RDONLY)
        except FileNotFoundError:
            return False
        try:
            return not try_flock(lock, shared=True)
        finally:
            # A child that another thread is starting may hold a copy of the descriptor.
            fcntl.flock(lock, fcntl.LOCK_UN)
            os.close(lock)

    @contextlib.contextmanager
    def socket_address(self) -> Iterator[str]:
        if len(bytes(self.socket)) <= _SOCKET_PATH_BYTES:
            yield str(self.socket)
            return
        with tempfile.TemporaryDirectory(dir="/tmp") as short:
            Path(short, "host").symlink_to(self.path)
            yield str(Path(short, "host", self.socket.name))


def save(path: Path, fact: object, *, durable: bool = False) -> None:
    replace_file(path, msgspec.json.encode(fact).decode(), durable=durable)


def load(path: Path, kind: type[_Fact]) -> _Fact | None:
    """None if it is not there, or a power failure has left it empty."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
