"""Builds the page into `dist`. Given arguments, it runs npm with them instead."""

import contextlib
import fcntl
import io
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Final

WEB: Final = Path(__file__).resolve().parent
_SERVICES: Final = WEB.parents[1]
_ROOT: Final = _SERVICES.parents[1]
_LOCK_FILE: Final = WEB / "package-lock.json"
_INSTALLED_FROM: Final = WEB / "node_modules" / ".installed-from.json"
_FETCHED_NODE: Final = _ROOT / ".node"


def build() -> None:
    contract = _contract()
    with (WEB / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _INSTALLED_FROM.exists() or _INSTALLED_FROM.read_bytes() != _LOCK_FILE.read_bytes():
            npm("ci", "--include=dev", "--ignore-scripts")
            shutil.copyfile(_LOCK_FILE, _INSTALLED_FROM)
        npm("run", "--silent", "generate", given=contract)
        npm("run", "--silent", "bundle")


def _contract() -> bytes:
    # A build's environment has no Taskloom installed. Not PYTHONPATH, which pip's isolation edits.
    sys.path[:0] = [str(_ROOT / "shared"), str(_SERVICES.parent)]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(WEB / "contract.py"), run_name="__main__")
    return printed.getvalue().encode()


def npm(*arguments: str, given: bytes = b"") -> None:
    fetched = [] if shutil.which("npm") else [str(_fetch_node())]
    environment = os.environ | {"PATH": os.pathsep.join([*fetched, *os.get_exec_path()])}
    subprocess.run(["npm", *arguments], input=given, cwd=WEB, env=environment, check=True)


def _fetch_node() -> Path:
    prefix, seal = _FETCHED_NODE / "prefix", _FETCHED_NODE / "complete"
    if not seal.exists():
        print("There is no npm on PATH. Fetching Node.js from conda-forge.", flush=True)
        shutil.rmtree(_FETCHED_NODE, ignore_errors=True)
        channel = os.environ.get("TASKLOOM_CONDA_CHANNEL", "conda-forge")
        installer = [sys.executable, "-P", str(_SERVICES / "local" / "conda_install.py")]
        subprocess.check_call([*installer, channel, "nodejs 22.*", prefix, _FETCHED_NODE / "cache"])
        seal.touch()
    return prefix / "bin"


if __name__ == "__main__":
    try:
        npm(*sys.argv[1:]) if sys.argv[1:] else build()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
