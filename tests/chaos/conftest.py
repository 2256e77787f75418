import subprocess
import sys

import pytest

from tests.support.environment import CHECKOUT


@pytest.fixture(scope="module")
def chaos(tmp_path_factory):
    """Runs what `make chaos` does, and gives the finished process and the run's folder."""

    def run(*options, **repeated):
        folder = tmp_path_factory.mktemp("chaos") / "run"
        lists = [f"--{name}={each}" for name, values in repeated.items() for each in values]
        command = [sys.executable, "-m", "tests.chaos", f"--keep={folder}", *options, *lists]
        return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True), folder

    return run
