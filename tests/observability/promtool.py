"""Prometheus's own checker. conda-forge's package leaves it out, so it comes from Debian's."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from taskloom_services.local.settings import LocalSettings


def promtool(*arguments, given=None):
    program = shutil.which("promtool") or _fetched()
    done = subprocess.run([program, *arguments], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _fetched():
    program = LocalSettings().cache / "promtool"
    if not program.exists():
        if not shutil.which("apt-get"):
            pytest.skip("Put promtool on PATH.")
        program.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
            _unpack(Path(scratch)).replace(program)
    return program


def _unpack(folder):
    """With package lists of its own, so that it needs no root and changes nothing else."""
    (folder / "partial").mkdir()
    apt = ["apt-get", "-qq", "-o", f"Dir::State::lists={folder}", "-o", f"Dir::Cache={folder}"]
    subprocess.run([*apt, "update"], check=True)
    try:
        subprocess.run([*apt, "download", "promtool"], cwd=folder, check=True)
    except subprocess.CalledProcessError:  # Before Debian 13 it has no package of its own.
        subprocess.run([*apt, "download", "prometheus"], cwd=folder, check=True)
    subprocess.run(["dpkg", "--extract", *folder.glob("*.deb"), folder], check=True)
    return folder / "usr" / "bin" / "promtool"
