"""A dispatcher's own folder, which is what makes it the same dispatcher after a restart."""

import base64
import contextlib
import hashlib
import hmac
import secrets
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import msgspec

from taskloom.tokens import Token
from taskloom_services.dispatcher.host.folder import load, save
from taskloom_services.foundation.files import try_lock
from taskloom_services.foundation.settings import SetupError


class _Identity(msgspec.Struct):
    id: str
    seed: str


@dataclass(frozen=True)
class Desk:
    folder: Path
    workspace: str
    id: str
    _seed: str = field(repr=False)

    @classmethod
    @contextlib.contextmanager
    def open(cls, home: Path, config: Path, workspace: str, server: str = "") -> Iterator[Self]:
        """Each file has one for each workspace. `server` is left out for this home's own."""
        name = hashlib.sha256(f"{config.resolve()} {server}".encode()).hexdigest()[:8]
        folder = home / "dispatchers" / f"{workspace}-{name}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with try_lock(folder / "lock") as held:
            if not held:
                raise SetupError(f"A dispatcher is already running {config} for {workspace}.")
            identity = load(folder / "identity.json", _Identity)
            if identity is None:
                machine = socket.gethostname().partition(".")[0]
                identity = _Identity(f"{machine}-{secrets.token_hex(4)}", secrets.token_hex(32))
                save(folder / "identity.json", identity, durable=True)
            yield cls(folder, workspace, identity.id, identity.seed)

    @property
    def hosts(self) -> Path:
        return self.folder / "hosts"

    @property
    def worktrees(self) -> Path:
        return self.folder / "worktrees"

    @property
    def launches(self) -> Path:
        return self.folder / "launches"

    def stop_mark(self, launch: str) -> Path:
        """It exists if the dispatcher, as it stopped, was what closed the launch's session."""
        return self.hosts / launch / "stopped"

    def token(self, use: str) -> Token:
        """Always the same for one use, so a crash cannot lose the secret of a key that exists."""
        digest = hmac.digest(self._seed.encode(), use.encode(), "sha256")
        return Token.of(self.workspace, base64.urlsafe_b64encode(digest).decode().rstrip("="))
