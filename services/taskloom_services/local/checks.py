"""Trying each part of a server the way that its users do. A check that fails raises NotWorking."""

import asyncio
import contextlib
import re
import ssl
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final

import asyncpg
import nats.errors
from nats.aio.client import Client

from taskloom import limits, tls
from taskloom.connection import Connection
from taskloom.errors import Refusal, TaskNotFound
from taskloom.link import Link, result_of
from taskloom.session import open_link
from taskloom.subjects import FIRST_WORKSPACE, SYSTEM
from taskloom_services.foundation import database, streams
from taskloom_services.foundation.settings import Settings
from taskloom_services.local.health import gateway_fault
from taskloom_services.local.waiting import NotWorking

ANSWER_SECONDS: Final = 5

#: The writer must look into the database to refuse this, and it changes nothing.
HARMLESS_COMMAND: Final = {"type": "task.heartbeat", "task": "taskloom-health-check"}
HARMLESS_QUERY: Final = {"type": "workspace.get"}

OPEN_NATS: Final = (
    "This NATS does not check tokens: whoever can reach it can act as any key, in any workspace."
)


def without_credentials(urls: str) -> str:
    """A password may stand before the host or in the query, and may hold any character."""
    servers = re.split(r",(?=\w+://)", urls)
    return ",".join(re.sub(r"^(\w+://)?(?:.*@)?([^?]*).*", r"\1\2", url) for url in servers)


@contextlib.asynccontextmanager
async def postgres_connection(url: str) -> AsyncIterator[database.Connection]:
    failure = f"Cannot connect to Postgres at {without_credentials(url)}"
    try:
        connection = await database.connect(url, "check")
    except ValueError:  # Its text may quote a part of the password.
        raise NotWorking(f"{failure}: the URL is malformed.") from None
    except (*database.OUTAGES, asyncpg.PostgresError) as error:
        raise NotWorking(f"{failure}: {_cause(error)}.") from None
    try:
        yield connection
    finally:
        await connection.close()


@contextlib.asynccontextmanager
async def nats_connection(urls: str) -> AsyncIterator[Client]:
    client, servers, causes = Client(), urls.split(","), []

    async def on_error(error: Exception) -> None:
        causes.append(_cause(error))

    try:
        await client.connect(
            servers,
            tls=tls.nats_context(servers),
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            error_cb=on_error,
        )
    except (nats.errors.Error, OSError, ValueError) as error:
        malformed = isinstance(error, ValueError) or "invalid" in str(error)
        cause = causes[-1] if causes else "the URL is malformed" if malformed else _cause(error)
        raise NotWorking(
            f"Cannot connect to NATS at {without_credentials(urls)}: {cause}."
        ) from None
    try:
        yield client
    finally:
        await client.close()


async def check_postgres(url: str) -> str:
    async with postgres_connection(url) as connection:
        version = await connection.fetchval("SHOW server_version")
    return f"Postgres {version} at {without_credentials(url)}"


async def check_nats(urls: str) -> str:
    place = without_credentials(urls)
    async with nats_connection(urls) as client:
        try:
            await client.jetstream().account_info()
        except nats.errors.Error:
            hint = "Start it with -js, and enable JetStream for the services' account."
            raise NotWorking(f"NATS at {place} offers no JetStream. {hint}") from None
        version = client.connected_server_version
    return f"NATS {version.major}.{version.minor}.{version.patch} at {place}"


async def lets_anyone_in(client_url: str) -> bool:
    try:
        async with nats_connection(client_url):
            return True
    except NotWorking:
        return False


async def nats_warnings(settings: Settings) -> list[str]:
    warnings = [OPEN_NATS] if await lets_anyone_in(settings.client_nats_url) else []
    async with nats_connection(",".join(settings.nats_servers)) as client:
        if client.max_payload < limits.TRANSPORT_BYTES:
            warnings.append(
                f"This NATS carries messages of only {client.max_payload // limits.KIB} KiB, so "
                f"large plans may be refused. Set its max_payload to {limits.TRANSPORT_BYTES}."
            )
    return warnings


async def check_writer(services_url: str) -> None:
    """For when there is no key to check with."""
    async with nats_connection(services_url) as client:
        try:
            commands = await client.jetstream().stream_info(streams.COMMANDS)
        except nats.errors.Error as error:
            raise NotWorking(f"The stream of commands is missing: {error}.") from error
        if not commands.state.consumer_count:
            raise NotWorking("No writer takes commands.")
        async with Link(client, FIRST_WORKSPACE, SYSTEM, timeout=ANSWER_SECONDS) as link:
            reply = await link.command({"id": link.new_id(), **HARMLESS_COMMAND})
    if not reply["ok"] and reply["error"]["code"] == "UNAVAILABLE":
        raise NotWorking("The writer does not answer.")


async def check_login(connection: Connection) -> None:
    async with _link(connection):
        pass


async def check_commands(connection: Connection) -> None:
    async with _link(connection) as link:
        with contextlib.suppress(TaskNotFound):
            result_of(await link.command({"id": link.new_id(), **HARMLESS_COMMAND}))


async def check_queries(connection: Connection) -> None:
    async with _link(connection) as link:
        result_of(await link.query(HARMLESS_QUERY))


async def check_board(connection: Connection) -> None:
    async with _link(connection) as link:
        result_of(await link.query({"type": "board.get"}))


async def check_gateway(url: str, path: str = "/readyz") -> None:
    if fault := await asyncio.to_thread(gateway_fault, url, path):
        raise NotWorking(fault)


async def check_dashboard(path: Path) -> None:
    if not await asyncio.to_thread(path.is_file):
        raise NotWorking(f"The projector has not written {path}.")


@contextlib.asynccontextmanager
async def _link(connection: Connection) -> AsyncIterator[Link]:
    try:
        async with open_link(connection, ANSWER_SECONDS) as link:
            yield link
    except Refusal as refusal:
        raise NotWorking(refusal.message) from refusal


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"{error.verify_message}. If a private authority signed it, set {tls.CA_FILE}"
    return str(error).removeprefix("nats: ").rstrip(".") or "no answer in time"
