"""The Dockerfile's steps, carried out with no engine. It is slow, so it runs only when named."""

import os
import pwd
import shutil
import ssl
import tempfile
from dataclasses import replace
from pathlib import Path

import httpx
import psutil
import pytest

from taskloom_services.local.program import Program, run_to_end
from tests.deploy import layouts
from tests.deploy.native import Native
from tests.deploy.using import finish_a_task, make_admin
from tests.support.environment import CHECKOUT, TASKLOOM

pytestmark = [
    pytest.mark.timeout(900),
    pytest.mark.skipif(os.geteuid() != 0, reason="Only root can become the image's user"),
]

UID, GID = map(int, layouts.dockerfile()["USER"][0].split(":"))


class FromImage(Native):
    """Runs Taskloom's containers from what was built, as the image's user."""

    async def program(self, name):
        program = await super().program(name)
        if program.command[0] != TASKLOOM:
            return program
        for path in (program.folder, *program.folder.rglob("*")):
            os.chown(path, UID, GID)
        command = [self.folder / "opt/taskloom/bin/taskloom", *program.command[1:]]
        user = pwd.struct_passwd(("image", "", UID, GID, "", "/", ""))
        return replace(program, command=command, user=user)


def copy_context(source):
    rules = (CHECKOUT / ".dockerignore").read_text().splitlines()
    left_out = [rule for rule in rules if rule[0] not in "#!" and rule != "*"]

    def ignored(folder, names):
        return [name for name in names if any(map(Path(folder, name).match, left_out))]

    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, source / name, ignore=ignored)
        else:
            shutil.copy(CHECKOUT / name, source)


async def build(root):
    """As in the base image, PATH has Python and a shell, and no npm."""
    source, tools = root / "source", root / "bin"
    for folder in (source, tools):
        folder.mkdir()
    copy_context(source)
    for name, program in {"python": "python3", "sh": "sh", "install": "install"}.items():
        (tools / name).symlink_to(shutil.which(program, path=os.defpath))
    environment = {**os.environ, "PATH": str(tools)}
    for step in layouts.dockerfile()["RUN"]:
        script = step.replace("/opt/", f"{root}/opt/").replace("/var/", f"{root}/var/")
        await run_to_end(Program("RUN", ["sh", "-c", script], source, environment, umask=0o022))
    shutil.rmtree(source)


@pytest.fixture
def root():
    """Unlike pytest's own folders, another user can enter it."""
    with tempfile.TemporaryDirectory(prefix="taskloom-image-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


async def test_what_the_dockerfile_builds_serves_as_its_own_user(operator, root):
    await operator.follow("Compose")
    await build(root)
    async with FromImage(root, await layouts.compose(operator)).running() as native:
        await make_admin(operator, native, "reader")
        assert await finish_a_task(operator, native, "gateway") == ["T-1"]

        assert psutil.Process(native.children["writer"].pid).uids().real == UID
        trust = ssl.create_default_context(cafile=operator.secrets / "ca.crt")
        async with httpx.AsyncClient(verify=trust, trust_env=False) as browser:
            assert "<script" in (await browser.get(native.url("gateway"))).text
