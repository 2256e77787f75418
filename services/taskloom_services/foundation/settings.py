"""The server's settings, each from the variable `TASKLOOM_<NAME>` or a file of that name."""

import os
import re
from pathlib import Path
from typing import Annotated, Final, Self

from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from taskloom import connection
from taskloom.subjects import FIRST_WORKSPACE

SECRETS_DIR: Final = "TASKLOOM_SECRETS_DIR"

#: Child processes start in other folders.
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class SetupError(Exception):
    """Something that trying again cannot cure. The message tells the operator what to change."""


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TASKLOOM_", env_ignore_empty=True)

    @classmethod
    def from_environment(cls) -> Self:
        """A variable that is not set is read from the file of its name in TASKLOOM_SECRETS_DIR."""
        try:
            return cls(_secrets_dir=_secrets_folder())  # type: ignore[call-arg]
        except ValidationError as error:
            first = error.errors()[0]
            variable = cls.variable_for(str(first["loc"][0]))
            raise SetupError(f"{variable} is not valid: {first['msg']}.") from None
        except ValueError as error:
            cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
            raise SetupError(f"A {cls.variable_for('')} setting is not valid: {cause}.") from None

    @classmethod
    def variable_for(cls, setting: str) -> str:
        return f"{cls.model_config['env_prefix']}{setting}".upper()

    @field_validator("*")
    @classmethod
    def _not_empty(cls, value: object) -> object:
        # Taken as unset, an empty file would start an embedded server or turn a check off.
        if isinstance(value, SecretStr) and not value:
            raise ValueError("its file is empty")
        return value


def _secrets_folder() -> Path | None:
    if not (named := os.environ.get(SECRETS_DIR)):
        return None
    folder = Path(named).expanduser().absolute()
    if not (os.access(folder, os.R_OK | os.X_OK) and folder.is_dir()):
        raise SetupError(f"{SECRETS_DIR} is {folder}, which is not a folder that can be read.")
    return folder


class Settings(EnvironmentSettings):
    home: AbsolutePath = Field(default_factory=connection.home)

    database_url: SecretStr | None = None
    nats_url: SecretStr | None = None
    """With the credentials of the services' account. Commas separate a cluster's servers."""
    nats_system_url: SecretStr | None = None
    """With the credentials of the system account, to disconnect revoked keys."""
    nats_issuer_seed: SecretStr | None = None
    """The account nkey that signs answers to the server's auth callout."""
    public_nats_url: str | None = None
    """Where clients connect. The default is `nats_url` without its credentials."""
    stream_replicas: int = Field(default=1, ge=1, le=5)

    host: str = "127.0.0.1"
    port: int = Field(default=7420, ge=0, le=65535)
    tls_cert_file: AbsolutePath | None = None
    """With it the gateway speaks HTTPS."""
    tls_key_file: AbsolutePath | None = None
    """Its key, unless that is in the same file."""
    rate_limit: float = Field(default=5000, ge=0, allow_inf_nan=False)
    """Requests a second that one key may send to one gateway. Zero is no limit."""
    allowed_hosts: Annotated[list[str], NoDecode] = []
    """The public names of the dashboard and `/mcp`, with commas between them."""
    browser_session_hours: float = Field(default=7 * 24, gt=0, le=366 * 24)
    streams_per_key: int = Field(default=512, ge=1)
    """The event streams that one key may have open at one gateway."""
    stream_check_seconds: float = Field(default=10, gt=0)
    """How often a stream gets a keep-alive and has its token checked, and how long it may stall."""

    partitions: int = Field(default=1, ge=1, le=256)
    """Read once, when the database is set up."""
    writer_partitions: list[int] | None = None
    """The partitions that this writer serves or stands by for. The default is all."""

    transcript_days: int = Field(default=90, ge=0, le=36_500)
    """How long an entry of a session's transcript is kept. Zero is for ever."""

    dispatch_config: Path | None = None
    """The dispatcher's profiles, if not the nearest taskloom.toml. With it, `up` runs one."""
    session_url: str | None = None
    """The gateway, as the dispatcher's sessions reach it. The default is `host` and `port`."""

    dashboard_path: str | None = None
    """Where to write each board. Without `{workspace}` in it, it is for the first workspace."""

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split(cls, hosts: object) -> object:
        return re.findall(r"[^,\s]+", hosts) if isinstance(hosts, str) else hosts

    @field_validator("tls_key_file")
    @classmethod
    def _with_certificate(cls, key: Path | None, known: ValidationInfo) -> Path | None:
        if key and not known.data.get("tls_cert_file"):
            raise ValueError("it needs TASKLOOM_TLS_CERT_FILE too")
        return key

    @property
    def nats_servers(self) -> list[str]:
        return required(self.nats_url, "TASKLOOM_NATS_URL").split(",")

    @property
    def client_nats_url(self) -> str:
        if self.public_nats_url:
            return self.public_nats_url
        servers = (server.rpartition("://") for server in self.nats_servers)
        return ",".join(
            f"{scheme or 'nats'}://{address.rpartition('@')[2]}" for scheme, _, address in servers
        )

    def dashboard_file(self, workspace: str) -> Path:
        path = self.dashboard_path
        if path is None or ("{workspace}" not in path and workspace != FIRST_WORKSPACE):
            return self.home / "workspaces" / workspace / "DASHBOARD.md"
        return Path(path.replace("{workspace}", workspace)).expanduser()

    @property
    def dsn(self) -> str:
        return required(self.database_url, "TASKLOOM_DATABASE_URL")


def required(value: SecretStr | None, variable: str) -> str:
    if value is None:
        raise SetupError(f"{variable} is not set. Set it, or let `taskloom up` run the servers.")
    return value.get_secret_value()
