import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def chaos(tmp_path_factory):
    """Runs what `make chaos` does, and gives the finished process and the run's folder."""

    def run(*options, **repeated):
        folder = tmp_path_factory.mktemp("chaos") / "run"
        lists = [f"--{name}={each}" for name, values in repeated.items() for each in values]
        command = [sys.executable, "-m", "tests.chaos", f"--keep={folder}", *options, *lists]
        root = Path(__file__).parents[2]
        return subprocess.run(command, cwd=root, capture_output=True, text=True), folder

    return run
