"""A start that cannot succeed says why, and leaves nothing running."""

import socket

import pytest

from taskloom_services.local.ports import LOOPBACK
from tests.support.local_server import LocalServer


def failure(server: LocalServer, *options: str) -> str:
    message = server.run("up", *options or ("--detach", "--port", "0"), status=1).stderr
    assert "Traceback" not in message
    assert server.strays() == []
    assert server.json("status", status=3)["state"] == "stopped"
    return message


@pytest.mark.parametrize("options", [[], ["--detach"]])
def test_a_taken_port(server: LocalServer, options: list[str]) -> None:
    with socket.create_server((LOOPBACK, 0)) as taken:
        port = taken.getsockname()[1]
        message = failure(server, "--port", str(port), *options)

    assert f"port {port}" in message
    assert "--port 0" in message


@pytest.mark.parametrize("variable", ["TASKLOOM_PARTITIONS", "TASKLOOM_LOG_LEVEL"])
def test_a_bad_setting(server: LocalServer, variable: str) -> None:
    server.variables[variable] = "many"

    assert f"{variable} is not valid" in failure(server)
    assert f"{variable} is not valid" in server.run("doctor", status=1).stdout


def test_a_home_that_is_a_file(server: LocalServer) -> None:
    server.home.touch()

    assert f"Cannot run in {server.home}" in failure(server)


def test_data_of_another_major_version(server: LocalServer) -> None:
    data = server.home / "postgres/data"
    data.mkdir(parents=True)
    (data / "PG_VERSION").write_text("17\n")

    assert "is for Postgres 17" in failure(server)
    assert [path.name for path in data.iterdir()] == ["PG_VERSION"]


def test_a_child_that_keeps_exiting_is_quoted(server: LocalServer) -> None:
    server.variables["TASKLOOM_WRITER_PARTITIONS"] = "[7]"

    message = failure(server)

    assert "TASKLOOM_WRITER_PARTITIONS must be among [0]" in message
    assert str(server.home / "logs/writer.log") in message


def test_a_download_that_fails(server: LocalServer) -> None:
    server.variables["TASKLOOM_CACHE"] = server.folder / "cache"
    server.variables["TASKLOOM_CONDA_CHANNEL"] = (server.folder / "no-channel").as_uri()

    message = failure(server)

    assert "The download of Postgres 18 failed" in message
    assert "TASKLOOM_DATABASE_URL" in message


def test_serve_names_the_setting_that_it_lacks(server: LocalServer) -> None:
    assert "TASKLOOM_DATABASE_URL is not set" in server.run("serve", "writer", status=1).stderr
    assert "'writer'" in server.run("serve", "wrtier", status=2).stderr
