"""Using and looking after a deployment with TLS. It is the systemd one, and the tests share it."""

import asyncio
import json
import ssl

import pytest

from taskloom import Client
from taskloom.errors import Unauthenticated, Unavailable
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import checks
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.waiting import NotWorking
from tests.deploy import layouts
from tests.deploy.native import GATEWAY, NATS, Native
from tests.deploy.using import client_variables, finish_a_task
from tests.dispatch.site import Site
from tests.support import eventually
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.mcp_agents import Agent, over_stdio
from tests.support.shell import Shell


@pytest.fixture(scope="module")
async def operator(outside_postgres):
    async with outside_postgres() as operator:
        await operator.follow("systemd")
        yield operator


@pytest.fixture(scope="module")
async def native(operator):
    async with Native(operator.root / "run", layouts.systemd(operator)).running() as native:
        moved = native.path("writer", "/run/credentials/taskloom-serve-writer.service")
        await operator.follow("systemd", 1, instead={"DIR=secrets": f"DIR={moved}"})
        yield native


@pytest.fixture
def variables(operator, native, monkeypatch):
    chosen = client_variables(operator, native.url("gateway"))
    for name, value in chosen.items():
        monkeypatch.setenv(name, str(value))
    return clean_environment(TASKLOOM_HOME=operator.root / "home", **chosen)


@pytest.fixture
def shell(variables):
    return Shell(variables)


async def test_the_units_finish_a_task(operator, native):
    assert await finish_a_task(operator, native, "gateway")


async def test_mcp_on_stdio_trusts_the_private_authority(variables):
    agent = await Agent(over_stdio(variables)).open()
    try:
        assert await agent.call("list_tasks")
    finally:
        await agent.close()


async def test_setup_passes_the_files_on_by_name(operator, variables, tmp_path):
    await run_to_end(Program("setup", [TASKLOOM, "setup", "claude"], tmp_path, variables))

    entry = json.loads((tmp_path / ".mcp.json").read_text())["mcpServers"]["taskloom"]
    assert entry["env"]["TASKLOOM_CA_FILE"] == str(operator.secrets / "ca.crt")
    assert entry["env"]["TASKLOOM_TOKEN_FILE"] == str(operator.secrets / "admin.token")
    assert "TASKLOOM_TOKEN" not in entry["env"]


async def test_a_launched_session_trusts_it_too(variables, tmp_path):
    async with Client.connect() as loom:
        site = Site(tmp_path, loom, variables)
        site.agent(script='"$LOOM" note "$TASKLOOM_TASK" "Sent by TLS" && echo done > done.txt')
        dispatcher = await site.dispatch()
        try:
            await site.assign("launched", review_required=False)
            await site.settled("launched", "completed")
        finally:
            await dispatcher.stop()

    assert site.on_branch("launched", "done.txt") == "done"


async def test_a_client_that_says_http_to_a_tls_gateway_is_told_to_say_https(shell, native):
    secure = native.url("gateway")
    plain = shell.setting(TASKLOOM_URL=secure.replace("https:", "http:"))

    assert f"Set TASKLOOM_URL to {secure}." in await plain.refused("list", 3)


async def test_a_client_without_the_authority_is_told_what_to_set(shell, native, monkeypatch):
    monkeypatch.delenv("TASKLOOM_CA_FILE")

    assert "TASKLOOM_CA_FILE" in await shell.setting(TASKLOOM_CA_FILE="").refused("list", 3)
    for url in (native.url("gateway"), f"tls://localhost:{native.port('nats', NATS)}"):
        with pytest.raises(Unavailable, match="is not trusted"):
            async with Client.connect(url):
                pass


async def test_a_name_that_is_not_on_the_certificate_is_refused(shell, native):
    by_address = shell.setting(TASKLOOM_URL=native.url("gateway").replace("localhost", "127.0.0.1"))

    assert "mismatch" in await by_address.refused("list", 3)


async def test_the_gateway_takes_a_renewed_certificate_once_its_key_has_come(
    operator, native, shell
):
    mounted = native.path("gateway", "/run/credentials/taskloom-serve-gateway.service")
    old = (mounted / "gateway.crt").read_text()

    async def presented():
        address = ("localhost", native.port("gateway", GATEWAY))
        return await asyncio.to_thread(ssl.get_server_certificate, address)

    await operator.run("./certificate.sh", "secrets", "gateway", "localhost")
    new = (operator.secrets / "gateway.crt").read_text()
    (mounted / "gateway.crt").write_text(new)
    assert await presented() == old
    (mounted / "gateway.key").write_text((operator.secrets / "gateway.key").read_text())
    assert await presented() == new != old
    await shell.ok("list")


async def test_a_lost_admin_token_of_any_workspace_can_be_replaced(native, shell):
    lost = await shell.json("workspace create shop")

    made = await native.execute("reader", "admin-token", "--workspace=shop", "--json")
    regained = shell.setting(TASKLOOM_TOKEN=json.loads(made)["token"])
    await regained.ok(f"key revoke {lost['key']}")

    assert (await regained.json("whoami"))["workspace"] == "shop"
    await shell.setting(TASKLOOM_TOKEN=lost["token"]).refused("whoami")
    with pytest.raises(SetupError, match="There is no workspace nowhere"):
        await native.execute("reader", "admin-token", "--workspace=nowhere")


async def test_the_admin_replaces_its_own_key(operator, variables, shell):
    old = (operator.secrets / "admin.token").read_text()

    await operator.follow("Taskloom keys", variables=variables)

    assert (await shell.json("whoami"))["caller"]["actor"] == "admin"
    await shell.setting(TASKLOOM_TOKEN=old).refused("whoami")


async def test_a_revoked_key_is_disconnected_over_tls(variables):
    async with Client.connect() as admin:
        key = await admin.create_key("leaver")
        async with Client.connect(token=key.token) as leaver:
            await admin.revoke_key(key.key)

            await eventually(lambda: leaver.closed)
            with pytest.raises(Unauthenticated):
                await leaver.info()


async def test_a_client_works_on_through_a_rotation_of_every_secret_of_nats(
    operator, native, variables, caplog
):
    old_login = native.path("writer", "/run/credentials/taskloom-serve-writer.service")
    old_url = (old_login / "taskloom_nats_url").read_text().strip()
    await checks.check_nats(old_url)
    async with Client.connect(timeout=120) as loom:
        await operator.follow("NATS passwords and the issuer seed", 0, 1)
        await native.stop(*native.processes)
        during = asyncio.create_task(loom.create("Sent while all is down"))
        native.processes = {each.name: each for each in layouts.systemd(operator)}
        await native.start(*native.processes)

        assert (await loom.get((await during).id)).title == "Sent while all is down"
    assert "eof_received" not in caplog.text
    with pytest.raises(NotWorking, match="Authorization Violation"):
        await checks.check_nats(old_url)
