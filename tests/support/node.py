"""The programs from npm that tests run, as tests/node locks them."""

import os
import shutil
from pathlib import Path
from typing import Final

from taskloom_services.foundation.locks import locked_file
from taskloom_services.local.conda import Package
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.settings import LocalSettings

NODE_PROJECT: Final = Path(__file__).parents[1] / "node"

_NODEJS: Final = Package("Node.js", "nodejs-22", "nodejs 22.*")


async def install_node_tools(project: Path = NODE_PROJECT) -> Path:
    """Install them unless that is done, and return their folder."""
    lock_file, modules = project / "package-lock.json", project / "node_modules"
    installed_from = modules / ".installed-from.json"
    async with locked_file(project / "package.json"):
        if not installed_from.exists() or installed_from.read_bytes() != lock_file.read_bytes():
            environment = {**os.environ, "PATH": await path_with_node()}
            await run_to_end(Program("npm ci", ["npm", "ci"], project, environment))
            shutil.copyfile(lock_file, installed_from)
    return modules / ".bin"


async def path_with_node() -> str:
    fetched = [] if shutil.which("npm") else [str(await _NODEJS.install(LocalSettings(), print))]
    return os.pathsep.join([*fetched, *os.get_exec_path()])
