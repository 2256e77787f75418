"""Stopping, crashing and starting again."""

import json
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from taskloom import Client
from taskloom_services.foundation.processes.identity import Identity
from taskloom_services.local.home import Home, Record
from tests.support import eventually
from tests.support.local_server import LocalServer
from tests.support.processes import survivors


def titles(server: LocalServer) -> list[str]:
    return [task["title"] for task in server.json("list")["tasks"]]


async def test_down_leaves_nothing_and_up_resumes_for_a_live_client(server: LocalServer) -> None:
    server.up()
    connection, processes = server.connection, server.processes()
    async with Client.connect(connection["nats_url"], connection["token"]) as loom:
        await loom.create("Before")

        assert server.json("down") == {"stopped": True}
        assert survivors(processes) == []
        assert server.json("status", status=3)["state"] == "stopped"

        server.up()
        await loom.create("After")
    assert server.connection == connection
    assert sorted(titles(server)) == ["After", "Before"]


def test_ctrl_c_leaves_no_child(server: LocalServer) -> None:
    up = server.popen("up", "--port", "0")
    assert up.stdout is not None
    assert "Taskloom is running" in up.stdout.readline()
    processes = server.processes()

    up.send_signal(signal.SIGINT)

    assert "Traceback" not in up.communicate()[1]
    assert up.returncode == 0
    assert survivors(processes) == []


async def test_ctrl_c_during_a_detached_start_leaves_nothing(server: LocalServer) -> None:
    up = server.popen("up", "--detach", "--port", "0")
    await eventually((server.home / "postgres").exists)

    up.send_signal(signal.SIGINT)

    assert "Traceback" not in up.communicate()[1]
    assert Home(server.home).running() is None
    await eventually(lambda: not server.strays())
    assert server.up()["already_running"] is False


def test_of_two_ups_at_once_one_starts_the_server(server: LocalServer) -> None:
    ups = [server.popen("up", "--detach", "--port", "0", "--json") for _ in range(2)]

    reports = [json.loads(up.communicate()[0]) for up in ups]

    assert sorted(report["already_running"] for report in reports) == [False, True]
    assert {report["url"] for report in reports} == {server.connection["url"]}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux ends children with their parent")
async def test_children_end_with_a_killed_supervisor(server: LocalServer) -> None:
    server.up()
    processes = server.processes()

    processes[0].kill()

    await eventually(lambda: not survivors(processes))
    assert "It was killed" in server.run("doctor", status=1).stdout


@pytest.mark.parametrize("fate_of_children", [signal.SIGKILL, signal.SIGSTOP])
def test_up_recovers_from_a_crash(server: LocalServer, fate_of_children: signal.Signals) -> None:
    server.up()
    server.run("add", "Acknowledged")
    token, (supervisor, *children) = server.connection["token"], server.processes()
    supervisor.suspend()
    for child in children if fate_of_children is signal.SIGKILL else supervisor.children():
        with suppress(psutil.NoSuchProcess):
            child.send_signal(fate_of_children)
    supervisor.kill()

    assert server.up()["already_running"] is False
    assert survivors(children) == []
    assert titles(server) == ["Acknowledged"]
    assert server.connection["token"] == token


def test_a_process_that_inherited_a_recorded_id_is_left_alone(server: LocalServer) -> None:
    server.up()
    server.run("down")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        earlier = Identity(bystander.pid, "born before")
        Home(server.home).save_record(Record(earlier, {"postgres": earlier}))
        (server.home / "postgres/data/postmaster.pid").write_text(f"{bystander.pid}\n")

        assert server.json("down") == {"stopped": False}
        Home(server.home).save_record(Record(earlier, {"postgres": earlier}))
        assert server.up()["already_running"] is False
        assert bystander.poll() is None


def test_lost_or_revoked_credentials_are_made_anew(server: LocalServer) -> None:
    server.up()
    server.run("add", "Kept")
    revoked = server.connection["key"]
    other_admin = server.json("key", "create", "ada", "--role", "admin")["token"]
    server.variables["TASKLOOM_TOKEN"] = other_admin
    server.run("key", "revoke", revoked)
    server.variables.clear()
    server.run("down")
    for name in ("postgres/password", "nats/credentials.json"):
        (server.home / name).unlink()

    server.up()

    assert server.connection["key"] != revoked
    assert titles(server) == ["Kept"]
