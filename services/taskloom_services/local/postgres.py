"""The embedded Postgres."""

import os
import pwd
import secrets
import shutil
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress
from taskloom_services.local.conda import Package
from taskloom_services.local.files import private_folder, write_private
from taskloom_services.local.ports import LOOPBACK
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.settings import LocalSettings

MAJOR: Final = "18"
PACKAGE: Final = Package(f"Postgres {MAJOR}", f"postgresql-{MAJOR}", f"postgresql {MAJOR}.*")

USER: Final = "taskloom"
DATABASE: Final = "taskloom"
UNPRIVILEGED_USER: Final = "nobody"

DATA_FOLDER: Final = "data"
PASSWORD_FILE: Final = "password"

CONFIGURATION: Final = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "max_connections": "200",
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "wal_compression": "off",
    "random_page_cost": "1.1",
    # Tasks are rewritten at every step, and dead rows slow the search for ready ones.
    "autovacuum_naptime": "15s",
    "autovacuum_vacuum_scale_factor": "0.05",
    "autovacuum_vacuum_cost_limit": "2000",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",
}


@dataclass(frozen=True)
class Postgres:
    """The caller must be alone in using `folder`."""

    folder: Path
    programs: Path
    user: pwd.struct_passwd | None
    """Whom it runs as when we are root, which Postgres refuses to be."""

    @classmethod
    async def prepare(cls, folder: Path, settings: LocalSettings, progress: Progress) -> Self:
        """Download Postgres and create the database, unless that is done."""
        data = private_folder(folder) / DATA_FOLDER
        check_version(data)
        try:
            programs = await PACKAGE.install(settings, progress)
        except SetupError as error:
            hint = "Check the network, or set TASKLOOM_DATABASE_URL to a Postgres of your own."
            raise SetupError(f"{error}\n{hint}") from error
        postgres = cls(folder, programs, _user_for(data))
        if not postgres.data.exists():
            progress("Creating the database.")
            await postgres._create()
        postgres._hand_over(postgres.data)
        if not postgres._password_file.exists():
            await postgres._set_password(postgres.data)
        return postgres

    @property
    def data(self) -> Path:
        return self.folder / DATA_FOLDER

    def url(self, port: int, database: str = DATABASE) -> str:
        password = self._password_file.read_text().strip()
        return f"postgresql://{USER}:{password}@{LOOPBACK}:{port}/{database}?sslmode=disable"

    def server(self, port: int) -> Program:
        options = (f"--{name}={value}" for name, value in CONFIGURATION.items())
        return self._program("postgres", self.data, f"--port={port}", *options)

    @property
    def _password_file(self) -> Path:
        return self.folder / PASSWORD_FILE

    async def _create(self) -> None:
        draft = self.folder / "data.partial"
        shutil.rmtree(draft, ignore_errors=True)
        self._hand_over(private_folder(draft))
        options = (
            f"--username={USER}",
            "--auth-host=scram-sha-256",
            "--auth-local=reject",
            "--encoding=UTF8",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            "--no-instructions",
        )
        await run_to_end(self._program("initdb", draft, *options))
        await self._set_password(draft, f"CREATE DATABASE {DATABASE}\n")
        draft.rename(self.data)

    async def _set_password(self, data: Path, further_statements: str = "") -> None:
        password = secrets.token_hex(32)
        options = ("--exit_on_error=on", "--log_min_error_statement=panic", "postgres")
        program = self._program("postgres", data, *options, mode=("--single",))
        program.before_start()
        await run_to_end(program, f"ALTER ROLE {USER} PASSWORD '{password}'\n{further_statements}")
        write_private(self._password_file, password)

    def _hand_over(self, data: Path) -> None:
        if self.user and data.stat().st_uid != self.user.pw_uid:
            for path in (*data.rglob("*"), data):
                os.chown(path, self.user.pw_uid, self.user.pw_gid, follow_symlinks=False)

    def _program(self, name: str, data: Path, *options: str, mode: tuple[str, ...] = ()) -> Program:
        # The folder is entered before privileges are dropped, so those above it can stay closed.
        location = "/proc/self/cwd" if sys.platform == "linux" else data
        return Program(
            name,
            [self.programs / name, *mode, "-D", location, *options],
            folder=data,
            environment={"LC_ALL": "C", "TZ": "UTC", "PATH": os.defpath},
            user=self.user,
            stop_signal=signal.SIGINT,
            # After a crash the id in this file may be another process's, and Postgres would not
            # start. Its check of shared memory still keeps two servers off the same data.
            before_start=lambda: (data / "postmaster.pid").unlink(missing_ok=True),
        )


def check_version(data: Path) -> None:
    if not data.exists():
        return
    try:
        found = (data / "PG_VERSION").read_text().strip()
    except FileNotFoundError:
        raise SetupError(f"{data} is not a database. Restore it, or move it away.") from None
    if found != MAJOR:
        raise SetupError(
            f"The data in {data} is for Postgres {found}, and this Taskloom runs Postgres {MAJOR}. "
            f"Convert it with pg_upgrade, or run Postgres {found} and set TASKLOOM_DATABASE_URL."
        )


def _user_for(data: Path) -> pwd.struct_passwd | None:
    if os.geteuid() != 0:
        return None
    try:
        owner = data.stat().st_uid if data.exists() else 0
        return pwd.getpwuid(owner) if owner else pwd.getpwnam(UNPRIVILEGED_USER)
    except KeyError as error:
        raise SetupError(
            f"Postgres will not run as root, and there is no user to run it as: {error}. "
            "Run Taskloom as an ordinary user, or set TASKLOOM_DATABASE_URL."
        ) from None
