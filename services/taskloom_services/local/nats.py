"""The embedded NATS server."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from pydantic import ValidationError

from taskloom import limits
from taskloom_services.foundation.nats_accounts import (
    SERVICES_USER,
    SYSTEM_USER,
    NatsCredentials,
    accounts_config,
)
from taskloom_services.local import Progress
from taskloom_services.local.files import private_folder, write_private
from taskloom_services.local.nats_binary import NatsBinary, find_nats
from taskloom_services.local.ports import LOOPBACK
from taskloom_services.local.program import Program
from taskloom_services.local.settings import LocalSettings

CONFIG_FILE: Final = "nats-server.conf"
STORE_FOLDER: Final = "jetstream"

#: After one failed write, as on a full disk, NATS stores nothing more until it is started again.
_STORE_FROZEN: Final = re.compile(r"\[ERR\] .*([Cc]ritical write error|will be DISABLED)")


@dataclass(frozen=True)
class Nats:
    """The caller must be alone in using `folder`."""

    folder: Path
    binary: NatsBinary
    credentials: NatsCredentials
    port: int

    @classmethod
    async def prepare(
        cls, folder: Path, port: int, settings: LocalSettings, progress: Progress
    ) -> Self:
        credentials = _credentials(private_folder(folder) / "credentials.json")
        write_private(folder / CONFIG_FILE, _server_config(port) + accounts_config(credentials))
        return cls(folder, await find_nats(settings, progress), credentials, port)

    @property
    def client_url(self) -> str:
        return f"nats://{LOOPBACK}:{self.port}"

    @property
    def service_settings(self) -> dict[str, str]:
        """What services need to use this server."""
        return {
            "nats_url": self._url(SERVICES_USER, self.credentials.services_password),
            "nats_system_url": self._url(SYSTEM_USER, self.credentials.system_password),
            "nats_issuer_seed": self.credentials.issuer_seed,
        }

    def server(self) -> Program:
        command = [str(self.binary.path), "--config", CONFIG_FILE]
        return Program("nats", command, self.folder, os.environ, fatal_line=_STORE_FROZEN)

    def _url(self, user: str, password: str) -> str:
        return f"nats://{user}:{password}@{LOOPBACK}:{self.port}"


def _server_config(port: int) -> str:
    return (
        f'listen: "{LOOPBACK}:{port}"\n'
        f"max_payload: {limits.TRANSPORT_BYTES}\n"
        f"max_pending: {4 * limits.TRANSPORT_BYTES}\n"
        # The default limit is a share of what is free at the start, so a start on a full disk
        # would leave no room for the streams, which have limits of their own.
        'jetstream: {store_dir: ".", sync_interval: always, max_file_store: 1TB}\n'
    )


def _credentials(path: Path) -> NatsCredentials:
    try:
        return NatsCredentials.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        credentials = NatsCredentials.generate()
        write_private(path, credentials.model_dump_json())
        return credentials
