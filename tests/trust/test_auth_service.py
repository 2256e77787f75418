import asyncio

import pytest
import structlog.testing

from taskloom_services.auth import service
from taskloom_services.foundation.runtime import run_service
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.checks import postgres_connection
from tests.support import Stack, eventually
from tests.support.plain import Plain
from tests.trust.operating import in_process

LOGINS = 3


async def log_in(stack: Stack) -> None:
    async with Plain.connect(stack.nats_url, stack.token):
        pass


async def test_a_slow_login_does_not_hold_up_the_next(bare: Stack) -> None:
    async with (
        in_process(bare, "auth", nats_system_url=None),
        postgres_connection(bare.database_url) as database,
    ):
        async with database.transaction():
            await database.execute("LOCK TABLE keys")
            logins = asyncio.gather(*(log_in(bare) for _ in range(LOGINS)))
            all_waiting = f"SELECT count(*) = {LOGINS} FROM pg_locks WHERE NOT granted"
            await eventually(lambda: database.fetchval(all_waiting))

        await logins


async def test_without_an_issuer_seed_it_says_so_and_idles(bare: Stack) -> None:
    settings = Settings(**bare.settings | {"nats_issuer_seed": None})
    with structlog.testing.capture_logs() as logs:
        auth = asyncio.create_task(run_service("auth", service.run, settings))
        await eventually(lambda: any("ISSUER_SEED is not set" in log["event"] for log in logs))

    assert auth.cancel(), "it should still have been running"
    await asyncio.wait([auth])


async def test_a_malformed_issuer_seed_stops_it_and_names_the_setting(bare: Stack) -> None:
    settings = Settings(**bare.settings | {"nats_issuer_seed": "not a seed"})

    with pytest.raises(SetupError, match="TASKLOOM_NATS_ISSUER_SEED"):
        await run_service("auth", service.run, settings)
