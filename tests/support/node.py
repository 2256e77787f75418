"""The programs from npm that tests run, as tests/node locks them."""

import os
import shutil
from pathlib import Path
from typing import Final

from taskloom_services.local.conda import Package
from taskloom_services.local.files import locked
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.settings import LocalSettings

NODE_PROJECT: Final = Path(__file__).parents[1] / "node"

_NODEJS: Final = Package("Node.js", "nodejs-22", "nodejs 22.*")
_MODULES: Final = NODE_PROJECT / "node_modules"
_LOCK_FILE: Final = NODE_PROJECT / "package-lock.json"
_INSTALLED_FROM: Final = _MODULES / ".installed-from.json"


async def install_node_tools() -> Path:
    """Install them unless that is done, and return their folder."""
    async with locked(NODE_PROJECT / "package.json", while_waiting=lambda: None):
        if not _is_installed():
            environment = {**os.environ, "PATH": await _path_with_npm()}
            await run_to_end(Program("npm ci", ["npm", "ci"], NODE_PROJECT, environment))
            shutil.copyfile(_LOCK_FILE, _INSTALLED_FROM)
    return _MODULES / ".bin"


def _is_installed() -> bool:
    return _INSTALLED_FROM.exists() and _INSTALLED_FROM.read_bytes() == _LOCK_FILE.read_bytes()


async def _path_with_npm() -> str:
    fetched = [] if shutil.which("npm") else [str(await _NODEJS.install(LocalSettings(), print))]
    return os.pathsep.join([*fetched, *os.get_exec_path()])
