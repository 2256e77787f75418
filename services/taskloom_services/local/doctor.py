"""Examining an installation and its server. Nothing here changes either."""

import os
import shutil
import stat
from collections.abc import AsyncIterator, Awaitable, Iterator
from pathlib import Path
from typing import Final, Literal, NamedTuple

from taskloom import limits
from taskloom.connection import START_HINT, connection_file, find_config, resolve
from taskloom.errors import Refusal
from taskloom_services.dispatcher import profile_checks
from taskloom_services.dispatcher.profile_file import load_profiles
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import checks, postgres
from taskloom_services.local.home import Home, Record
from taskloom_services.local.settings import LocalSettings

GIB: Final = 1024 * limits.MIB
LOW_DISK_BYTES: Final = 3 * GIB


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "problem"]
    detail: str


async def examine() -> AsyncIterator[Finding]:
    async for finding in _installation():
        yield finding
    if config := find_config():
        async for finding in _profiles(config):
            yield finding


async def _profiles(config: Path) -> AsyncIterator[Finding]:
    try:
        profiles = load_profiles(config)
    except SetupError as error:
        yield Finding("profiles", "problem", str(error))
        return
    for name, profile in profiles.items():
        check = f"agent {name}"
        if faults := await profile_checks.faults(profile):
            yield Finding(check, "problem", " ".join(faults))
        elif unset := profile_checks.unset_variables(profile):
            yield Finding(check, "warning", f"Not set in this shell: {', '.join(unset)}.")
        else:
            yield Finding(check, "ok", f"Runs {profile.command[0]} on {profile.repository}")


async def _installation() -> AsyncIterator[Finding]:
    try:
        settings = LocalSettings.from_environment()
    except SetupError as error:
        yield Finding("settings", "problem", str(error))
        return
    if not os.environ.get("TASKLOOM_URL"):
        home = Home(settings.home)
        record = home.running()
        for finding in _folder(home):
            yield finding
        async for finding in _servers(settings, home, record):
            yield finding
        for finding in _processes(home, record):
            yield finding
        if not (record and record.summary):
            return
    async for finding in _as_a_client():
        yield finding


def _folder(home: Home) -> Iterator[Finding]:
    existing = next(each for each in (home.folder, *home.folder.parents) if each.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        yield Finding("home", "problem", f"Cannot write to {existing}. Set TASKLOOM_HOME.")
        return
    free = shutil.disk_usage(existing).free
    detail = f"{home.folder}, with {free / GIB:.1f} GiB free"
    yield Finding("home", "warning" if free < LOW_DISK_BYTES else "ok", detail)
    secret_files = (
        connection_file(home.folder),
        home.postgres / postgres.PASSWORD_FILE,
        *home.nats.glob("*.*"),
    )
    for path in filter(Path.exists, secret_files):
        if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield Finding("secrets", "warning", f"Others may read {path}. Set its mode to 600.")


async def _servers(
    settings: LocalSettings, home: Home, record: Record | None
) -> AsyncIterator[Finding]:
    summary = record.summary if record else None
    if settings.database_url:
        yield await _try("postgres", checks.check_postgres(settings.dsn))
    elif summary:
        yield Finding("postgres", "ok", summary.postgres)
    else:
        yield await _try("postgres", _embedded_postgres(settings, home))

    warnings = summary.warnings if summary else []
    if settings.nats_url:
        nats = await _try("nats", checks.check_nats(settings.nats_url.get_secret_value()))
        yield nats
        warnings = await checks.nats_warnings(settings) if nats.verdict == "ok" else []
    elif summary:
        yield Finding("nats", "ok", summary.nats)
    for warning in warnings:
        yield Finding("nats", "warning", warning)


async def _embedded_postgres(settings: LocalSettings, home: Home) -> str:
    postgres.check_version(home.postgres / postgres.DATA_FOLDER)
    state = "is installed in" if postgres.PACKAGE.is_installed(settings) else "will be fetched into"
    return f"{postgres.PACKAGE.title} {state} {settings.cache}"


def _processes(home: Home, record: Record | None) -> Iterator[Finding]:
    if record is None:
        state = "It was killed, and its next start recovers" if home.record() else "Not running"
        yield Finding("server", "problem", f"{state}. {START_HINT}")
        return
    if record.summary is None:
        yield Finding("server", "problem", "It is starting or stopping. Try again shortly.")
        return
    yield Finding("server", "ok", f"Running as process {record.supervisor.pid}")
    for name, child in record.children.items():
        advice = f"See {home.logs / name}.log."
        if not (child and child.alive):
            yield Finding(name, "problem", f"It is not running. {advice}")
        elif restarts := record.restarts.get(name):
            yield Finding(name, "warning", f"Restarts: {restarts}. {advice}")


async def _as_a_client() -> AsyncIterator[Finding]:
    try:
        connection = resolve()
    except Refusal as refusal:
        yield Finding("token", "problem", str(refusal))
        return
    yield await _try("gateway", checks.check_gateway(connection.url), connection.url)
    login = await _try("login", checks.check_login(connection), "NATS accepts the token")
    yield login
    if login.verdict == "ok":
        yield await _try("commands", checks.check_commands(connection), "The writer answers")
        yield await _try("queries", checks.check_queries(connection), "The reader answers")
        yield await _try("board", checks.check_board(connection), "It can be read")


async def _try(name: str, check: Awaitable[str | None], success: str = "") -> Finding:
    try:
        return Finding(name, "ok", await check or success)
    except (SetupError, OSError) as error:
        return Finding(name, "problem", str(error))
