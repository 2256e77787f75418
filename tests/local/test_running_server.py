"""What holds of a server once `up --detach` has returned."""

import json
import stat
from dataclasses import replace
from pathlib import Path

import httpx
import psutil
import pytest

from taskloom import Client, limits
from taskloom_services.local import checks
from taskloom_services.local.waiting import NotWorking
from tests.support import eventually
from tests.support.local_server import LocalServer


def database_url(server: LocalServer) -> str:
    return server.process("writer").environ()["TASKLOOM_DATABASE_URL"]


def test_the_first_admin_is_a_human_with_a_board(running: LocalServer) -> None:
    [key] = running.json("key", "list")["keys"]

    assert (key["actor"], key["role"], key["human"]) == ("admin", "admin", True)
    assert running.connection.keys() == {"url", "nats_url", "workspace", "key", "token"}
    assert running.connection["key"] == key["key"]
    assert (running.home / "workspaces/default/DASHBOARD.md").is_file()


@pytest.mark.parametrize("options", [[], ["--detach"]])
def test_a_second_up_says_that_it_is_running(running: LocalServer, options: list[str]) -> None:
    before = running.process("supervisor")

    assert f"already running at {running.connection['url']}" in running.run("up", *options).stdout
    assert running.process("supervisor") == before


def test_up_and_open_each_give_a_link_that_signs_in_once(running: LocalServer) -> None:
    printed = [running.run("up").stdout, running.run("open", "--no-browser").stdout]

    for text in printed:
        [link] = [word for word in text.split() if "/auth/link" in word]
        assert httpx.get(link, trust_env=False).cookies
        assert not httpx.get(link, trust_env=False).cookies


async def test_up_and_status_name_the_board_of_the_folders_workspace(
    running: LocalServer, tmp_path: Path
) -> None:
    shop = replace(running, folder=tmp_path)
    shop.run("init", "shop")

    for server, workspace in ((running, "default"), (shop, "shop")):
        board = running.home / "workspaces" / workspace / "DASHBOARD.md"
        assert server.up()["dashboard"] == server.json("status")["dashboard"] == str(board)
        await eventually(board.is_file)


def test_secrets_are_in_private_files_only(running: LocalServer) -> None:
    secrets = [
        running.connection["token"],
        (running.home / "postgres/password").read_text(),
        *json.loads((running.home / "nats/credentials.json").read_text()).values(),
    ]
    shown = [" ".join(process.cmdline()) for process in running.processes()]
    shown += [running.run(*command).stdout for command in (["status", "--json"], ["doctor"])]
    shown += [log.read_text() for log in (running.home / "logs").iterdir()]
    files = [
        "connection.json",
        "postgres/password",
        "nats/credentials.json",
        "nats/nats-server.conf",
    ]

    assert [secret for secret in secrets if secret in "\n".join(shown)] == []
    assert {stat.S_IMODE((running.home / name).stat().st_mode) for name in files} == {0o600}


def test_everything_listens_on_loopback_only(running: LocalServer) -> None:
    listening = [
        socket.laddr.ip
        for process in running.processes()
        for socket in process.net_connections()
        if socket.status == psutil.CONN_LISTEN
    ]

    # Postgres, NATS, the gateway, and the port from which the gateway reads the writer's metrics.
    assert listening == ["127.0.0.1"] * 4


async def test_both_servers_need_a_credential(running: LocalServer) -> None:
    password = (running.home / "postgres/password").read_text()

    with pytest.raises(NotWorking, match="password authentication failed"):
        await checks.check_postgres(database_url(running).replace(password, "wrong"))
    assert not await checks.lets_anyone_in(running.connection["nats_url"])


async def test_the_servers_are_set_up_to_keep_what_they_acknowledge(running: LocalServer) -> None:
    wanted = {"fsync": "on", "synchronous_commit": "on", "server_encoding": "UTF8"}
    async with checks.postgres_connection(database_url(running)) as connection:
        assert {name: await connection.fetchval(f"SHOW {name}") for name in wanted} == wanted
    nats_url = running.process("writer").environ()["TASKLOOM_NATS_URL"]
    async with checks.nats_connection(nats_url) as nats:
        assert nats.max_payload == limits.TRANSPORT_BYTES


def test_doctor_finds_nothing_wrong(running: LocalServer) -> None:
    report = running.json("doctor")

    assert report["ok"]
    assert {"postgres", "nats", "gateway", "login", "commands", "queries", "board"} <= {
        check["check"] for check in report["checks"] if check["verdict"] == "ok"
    }


def test_status_and_doctor_follow_a_url(running: LocalServer, server: LocalServer) -> None:
    server.variables["TASKLOOM_URL"] = running.connection["url"]

    assert server.json("status")["state"] == "running"
    assert "Set TASKLOOM_TOKEN" in server.run("doctor", status=1).stdout
    server.variables["TASKLOOM_TOKEN"] = running.connection["token"]
    assert server.json("doctor")["ok"]


def test_another_home_runs_beside_it(running: LocalServer, server: LocalServer) -> None:
    server.variables["TASKLOOM_DASHBOARD_PATH"] = "BOARD.md"
    server.up()
    server.run("add", "Only here")

    assert server.json("list")["total"] == 1
    assert running.json("list", "--search", "Only here")["total"] == 0
    assert (server.folder / "BOARD.md").is_file()


@pytest.mark.parametrize("name", ["postgres", "nats", "writer", "services"])
async def test_a_child_that_dies_is_replaced(running: LocalServer, name: str) -> None:
    victim = running.process(name)
    async with Client.connect(running.connection["nats_url"], running.connection["token"]) as loom:
        victim.kill()
        await eventually(lambda: running.process(name) != victim)
        task = await loom.create(f"After the death of {name}")

        assert (await loom.get(task.id)).title == task.title
    assert f"{name} was ended by signal 9" in (running.home / "logs/supervisor.log").read_text()
