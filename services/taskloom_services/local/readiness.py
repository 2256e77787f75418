"""From started processes to a server that is proven to work."""

import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Final, TypeVar

from taskloom.connection import Connection
from taskloom.subjects import FIRST_WORKSPACE
from taskloom_services.foundation.schema import migrate
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local import checks
from taskloom_services.local.admin import ensure_admin, write_connection
from taskloom_services.local.assembly import Assembly
from taskloom_services.local.home import Summary
from taskloom_services.local.ports import gateway_url
from taskloom_services.local.waiting import until_working

#: After a crash Postgres replays its log before it takes connections.
RECOVERY_SECONDS: Final = 600
STEP_SECONDS: Final = 45

_Subject = TypeVar("_Subject")
_Result = TypeVar("_Result")


async def check_outside_servers(settings: Settings) -> None:
    """The operator's servers are not ours to wait for: they work now, or the start fails."""
    if settings.database_url:
        await checks.check_postgres(settings.dsn)
    if settings.nats_url:
        await checks.check_nats(settings.nats_url.get_secret_value())
        if not (settings.nats_issuer_seed or await checks.lets_anyone_in(settings.client_nats_url)):
            raise SetupError(
                f"NATS at {settings.client_nats_url} asks for credentials, but cannot check "
                "Taskloom's tokens. Give it an auth callout and set TASKLOOM_NATS_ISSUER_SEED."
            )


async def bring_into_service(assembly: Assembly) -> Summary:
    settings = assembly.settings
    services_url = ",".join(settings.nats_servers)
    url, nats_url = gateway_url(settings), settings.client_nats_url

    dashboard = settings.dashboard_file(FIRST_WORKSPACE)
    _check_writable(dashboard)
    postgres = await until_working(partial(checks.check_postgres, settings.dsn), RECOVERY_SECONDS)
    await _migrate(settings)
    nats = await _step(checks.check_nats, services_url)
    await _step(checks.check_writer, services_url)
    token = await _step(ensure_admin, settings)
    write_connection(settings.home, url, nats_url, token)

    admin = Connection(url, token.text, nats_url)
    await _step(checks.check_gateway, url)
    await _step(checks.check_queries, admin)
    await _step(checks.check_commands, admin)
    await _step(checks.check_dashboard, dashboard)
    return Summary(
        url,
        nats_url,
        str(dashboard),
        str(settings.dashboard_file("{workspace}")),
        f"{postgres}, from {assembly.postgres_origin}",
        f"{nats}, from {assembly.nats_origin}",
        await checks.nats_warnings(settings),
    )


def _check_writable(dashboard: Path) -> None:
    try:
        dashboard.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=dashboard.parent).close()
    except OSError as error:
        raise SetupError(
            f"The board cannot be written to {dashboard}: {error.strerror}. "
            "Change TASKLOOM_DASHBOARD_PATH."
        ) from error


async def _step(check: Callable[[_Subject], Awaitable[_Result]], subject: _Subject) -> _Result:
    return await until_working(partial(check, subject), STEP_SECONDS)


async def _migrate(settings: Settings) -> None:
    """The services migrate too, but they would only log a refusal and try again."""
    try:
        await migrate(settings)
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(f"Cannot set up the database: {error.__cause__ or error}.") from error
