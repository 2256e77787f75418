"""Each kind of deployment finishes a task, set up as the manual says and run from its own files."""

import contextlib
import re

from taskloom_services.local import checks
from tests.deploy import layouts
from tests.deploy.native import POSTGRES, Native
from tests.deploy.using import finish_a_task, make_admin
from tests.support.environment import CHECKOUT

_ENCRYPTED = """
    SELECT array_agg(DISTINCT ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND application_name <> ''
"""


async def test_compose_also_after_a_restore(operator):
    await operator.follow("Compose")
    processes = await layouts.compose(operator)
    async with Native(operator.root / "before", processes).running() as native:
        await make_admin(operator, native, "reader")
        assert await finish_a_task(operator, native, "gateway") == ["T-1"]
        await operator.follow("Back up", 0, 1, instead=published(native))

    native = Native(operator.root / "after", processes)
    async with native.postgres(), contextlib.aclosing(native):
        await operator.follow("Back up", 0, 2, instead=published(native))
        await native.start("nats", "writer", "reader", "background", "gateway")
        assert await finish_a_task(operator, native, "gateway") == ["T-1", "T-2"]


def published(native):
    return {"7432": str(native.port("postgres", POSTGRES))}


async def test_kubernetes(outside_postgres):
    async with outside_postgres() as operator:
        await operator.follow("Kubernetes")
        native = Native(operator.root / "run", await layouts.kubernetes(operator))
        async with native.running():
            await make_admin(operator, native, "reader-0")
            assert await finish_a_task(operator, native, "gateway-0") == ["T-1"]

            await native.stop("writer-0", "reader-0", "background-0", "nats-2")
            assert await finish_a_task(operator, native, "gateway-1") == ["T-1", "T-2"]
            async with checks.postgres_connection(operator.variables["DATABASE_URL"]) as database:
                assert await database.fetchval(_ENCRYPTED) == [True]


def test_the_manual_says_what_to_do_for_each_alert():
    alerts = re.findall(r"alert: (\w+)", (CHECKOUT / "deploy/alerts.yml").read_text())
    rows = re.findall(r"^\| `(Taskloom\w+)`", (CHECKOUT / "docs/operations.md").read_text(), re.M)

    assert rows == alerts != []
