"""With the two URL settings, Taskloom uses the operator's servers."""

import socket
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

import pytest

from taskloom import Client
from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.nats_binary import find_nats
from taskloom_services.local.ports import LOOPBACK, free_port
from taskloom_services.local.program import Program
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import until_working
from tests.support import Servers, Stack, eventually
from tests.support.local_server import LocalServer
from tests.support.waiting import START_SECONDS


@pytest.fixture
async def plain_nats(tmp_path: Path, request: pytest.FixtureRequest) -> AsyncIterator[str]:
    binary, port = await find_nats(LocalSettings(), print), free_port()
    options = getattr(request, "param", ["-js", "-sd", "store"])
    command = [str(binary.path), "-a", LOOPBACK, "-p", str(port), *options]
    child = Child(Program("plain", command, tmp_path), tmp_path / "plain-logs")
    await child.start()
    try:
        await eventually(lambda: any("Server is ready" in line for line in tuple(child.log.recent)))
        yield f"nats://{LOOPBACK}:{port}"
    finally:
        await child.kill()


async def test_a_plain_nats_works_and_is_said_not_to_check_tokens(
    server: LocalServer, servers: Servers, plain_nats: str
) -> None:
    async with servers.database() as database_url:
        server.variables = {"TASKLOOM_DATABASE_URL": database_url, "TASKLOOM_NATS_URL": plain_nats}
        started = server.run("up", "--detach", "--port", "0").stdout
        server.run("add", "Elsewhere")
        worked = server.json("work", "--until-done", "--", "true")

        assert worked["counts"]["completed"] == 1
        assert "does not check tokens" in started
        assert "does not check tokens" in server.run("doctor").stdout
        assert len(server.processes()) == 3
        assert not (server.home / "postgres").exists()
        server.run("down")
        assert await checks.check_postgres(database_url)
        assert await checks.check_nats(plain_nats)


async def test_a_nats_with_accounts_works_without_a_warning(
    server: LocalServer, servers: Servers, tmp_path: Path
) -> None:
    async with Stack.open(servers, tmp_path / "operator") as operator:
        names = ("nats_url", "nats_system_url", "nats_issuer_seed")
        server.variables = {
            LocalSettings.variable_for(name): operator.settings[name] for name in names
        }

        assert server.up()["warnings"] == []
        assert server.connection["nats_url"] == operator.nats_url

        server.run("down")
        del server.variables["TASKLOOM_NATS_ISSUER_SEED"]
        assert "TASKLOOM_NATS_ISSUER_SEED" in server.run("up", "--port", "0", status=1).stderr


@pytest.mark.parametrize("plain_nats", [[]], indirect=True)
def test_a_nats_without_jetstream_is_refused(server: LocalServer, plain_nats: str) -> None:
    server.variables["TASKLOOM_NATS_URL"] = plain_nats

    assert "offers no JetStream" in server.run("up", "--port", "0", status=1).stderr


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("TASKLOOM_DATABASE_URL", "postgresql://ada:hunter2@{address}/tasks"),
        ("TASKLOOM_DATABASE_URL", "postgresql://{address}/tasks?password=hunter2"),
        ("TASKLOOM_NATS_URL", "nats://ada:hunter2@{address}"),
        ("TASKLOOM_NATS_URL", "nats://hunter2@{address},nats://ada:hunter2@{address}"),
    ],
)
def test_an_unreachable_server_is_named_without_its_password(
    server: LocalServer, variable: str, url: str
) -> None:
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        address = f"{LOOPBACK}:{deaf.getsockname()[1]}"
        server.variables[variable] = url.format(address=address)
        message = server.run("up", "--detach", "--port", "0", status=1).stderr
        diagnosis = server.run("doctor", status=1).stdout

    for text in (message, diagnosis, (server.home / "logs/supervisor.log").read_text()):
        assert "Cannot connect to" in text
        assert address in text
        assert "hunter2" not in text


@pytest.mark.parametrize("password", ["a@b", "a/b", "a?b", "a,b", "a#b"])
def test_a_password_is_hidden_whatever_it_holds(password: str) -> None:
    url = f"postgresql://ada:{password}@db:5432/tasks?sslmode=require"

    assert checks.without_credentials(url) == "postgresql://db:5432/tasks"


async def test_serve_runs_services_until_it_is_told_to_stop(
    server: LocalServer, servers: Servers, tmp_path: Path
) -> None:
    async with Stack.open(servers, tmp_path / "operator") as operator:
        server.variables = {
            LocalSettings.variable_for(name): value for name, value in operator.settings.items()
        }
        serving = server.popen("serve", "writer", "auth", "reader")
        await until_working(partial(checks.check_writer, operator.services_nats_url), START_SECONDS)
        async with Client.connect(operator.nats_url, operator.token) as loom:
            assert (await loom.create("Served")).title == "Served"

        serving.terminate()

        assert "Traceback" not in serving.communicate()[1]
        assert serving.returncode == 0
