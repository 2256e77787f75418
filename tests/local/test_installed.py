"""Taskloom does its main job when it is installed away from the checkout."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Final

import httpx
import pytest

from tests.support.environment import SCRIPTS
from tests.support.local_server import LocalServer

CHECKOUT: Final = Path(__file__).parents[2]
PLAN: Final = Path(__file__).with_name("plan.json")

RECORD: Final = 'echo "$TASKLOOM_TASK" >> done.txt'


def uv(*arguments: str | Path) -> None:
    subprocess.run([SCRIPTS / "uv", "--quiet", *arguments], check=True, umask=0o022)


def install(requirement: str | Path, folder: Path, python: str = sys.executable) -> Path:
    environment = folder / "environment"
    uv("venv", "--python", python, environment)
    options = ("--python", environment, "--constraint", CHECKOUT / "constraints.txt")
    uv("pip", "install", *options, "--link-mode=copy", "--compile-bytecode", requirement)
    return environment / "bin/taskloom"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--wheel", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def outside() -> Iterator[Path]:
    """Unlike pytest's own folders, another user can enter it."""
    with tempfile.TemporaryDirectory(prefix="taskloom-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def finish_the_plan(server: LocalServer) -> None:
    shutil.copy(PLAN, server.folder)
    work = ("work", "--jobs", "8", "--until-done", "--", "sh", "-c")
    dashboard = Path(server.up()["dashboard"])
    server.run("plan", PLAN.name)
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        page = browser.get(server.json("open")["url"])
        assert "/assets/main-" in page.text
        assert browser.get(page.url.join("/v1/board")).is_success

    server.run(*work, f'test "$TASKLOOM_TASK" != images && {RECORD}', status=1)
    assert "images" in server.run("why", "publish").stdout
    assert "build" in [task["id"] for task in server.json("list", "--stuck")["tasks"]]
    server.run("retry", "images")
    server.run(*work, RECORD)

    tasks = json.loads(PLAN.read_text())["tasks"]
    done = (server.folder / "done.txt").read_text().split()
    assert sorted(done) == sorted(task["id"] for task in tasks)
    for task in tasks:
        assert set(task.get("depends_on", [])) <= set(done[: done.index(task["id"])])
    assert server.json("board")["counts"]["completed"] == len(tasks)
    assert f"| completed | {len(tasks)} |" in dashboard.read_text()


def test_a_wheel_holds_the_built_page_and_none_of_its_sources(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = [name.partition("/gateway/web/")[2] for name in archive.namelist()]

    assert {name.partition("/")[0] for name in names if name} == {"dist"}


def test_from_a_wheel(wheel: Path, outside: Path) -> None:
    with closing(LocalServer(outside / "home", outside, install(wheel, outside))) as server:
        finish_the_plan(server)
        assert server.json("demo")["counts"]["completed"] >= 4


@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="This is not a Git checkout")
def test_from_git(outside: Path) -> None:
    program = install(f"git+{CHECKOUT.as_uri()}", outside)
    with closing(LocalServer(outside / "home", outside, program)) as server:
        finish_the_plan(server)


def python_for(user: dict[str, Any]) -> str:
    """Ours may be inside root's home."""
    is_recent = "import sys; sys.exit(sys.version_info < (3, 11))"
    for python in (sys.executable, shutil.which("python3", path=os.defpath)):
        with suppress(PermissionError):
            if python and subprocess.run([python, "-c", is_recent], **user).returncode == 0:
                return python
    pytest.skip("There is no Python that an ordinary user can run")


@pytest.mark.skipif(os.geteuid() != 0, reason="The other tests already run as an ordinary user")
def test_as_an_ordinary_user_who_has_downloaded_nothing(wheel: Path, outside: Path) -> None:
    account = pwd.getpwnam("nobody")
    user = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    program = install(wheel, outside, python_for(user))
    folder = outside / "their home"
    folder.mkdir(mode=0o700)
    os.chown(folder, account.pw_uid, account.pw_gid)
    variables: dict[str, object] = {"HOME": folder, "XDG_CACHE_HOME": "", "TASKLOOM_CACHE": ""}

    with closing(LocalServer(folder / "state", folder, program, variables, user)) as server:
        finish_the_plan(server)

        assert {process.uids().real for process in server.processes()} == {account.pw_uid}
        assert Path(server.process("postgres").exe()).is_relative_to(folder)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root hands Postgres to another user")
def test_root_runs_postgres_as_nobody_and_opens_no_folder(server: LocalServer) -> None:
    server.home.mkdir(mode=0o700)

    server.up()

    assert server.process("postgres").username() == "nobody"
    assert (server.home / "postgres/data/PG_VERSION").is_file()
    for folder in (server.folder, server.home, server.home / "postgres"):
        assert folder.stat().st_mode & 0o077 == 0
