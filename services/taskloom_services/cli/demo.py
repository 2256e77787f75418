"""A tour that runs the real commands against a scratch server."""

import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Final

from taskloom.errors import Refusal
from taskloom_services.cli import EXIT_REFUSED, output
from taskloom_services.local import isolated_environment, python_module
from taskloom_services.local.demo import worker

_WORK: Final = "work --jobs 3 --until-done -- sh agent.sh"


@output.command("taskloom demo")
def demo() -> None:
    """Watch workers finish an example plan, on a scratch server.

    It touches none of your data, and leaves nothing running.
    """
    from taskloom_services.local.control import stop
    from taskloom_services.local.home import Home

    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="taskloom-demo-") as scratch:
        stage = _Stage(Path(scratch))
        try:
            stage.furnish()
            _tour(stage)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            stop(Home(stage.home))
    output.advise("\nThe scratch server is gone. Start your own with `taskloom up --detach`.")


def _tour(stage: "_Stage") -> None:
    stage.run("Start Postgres, NATS and the services.", "up --detach --port 0")
    stage.run("Apply a plan.", "plan plan.yaml")
    stage.run("Its tasks depend on each other.", "graph password-reset")
    stage.run("Three workers take whatever is ready. One task will fail.", _WORK, EXIT_REFUSED)
    stage.run("Ask what holds the release up.", "why release")
    (stage.folder / worker.NEEDED_FILE).write_text("RELAY=localhost\n")
    stage.run(f"Now that {worker.NEEDED_FILE} is there, try again.", f"retry {worker.NEEDY_TASK}")
    stage.run("The workers finish the rest.", _WORK)
    stage.run("The board, which DASHBOARD.md shows too.", "board", is_result=True)


@dataclass
class _Stage:
    folder: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def furnish(self) -> None:
        plan = files("taskloom_services.local.demo") / "plan.yaml"
        (self.folder / "plan.yaml").write_bytes(plan.read_bytes())
        start_worker = shlex.join(python_module("local.demo.worker"))
        (self.folder / "agent.sh").write_text(f"exec {start_worker}\n")

    def run(self, story: str, command: str, expected: int = 0, *, is_result: bool = False) -> None:
        as_json = output.wants_json()
        output.say(f"\n{output.dim('# ' + story)}", err=as_json)
        output.say(output.bold(f"$ taskloom {command}"), err=as_json)
        finished = subprocess.run(
            python_module("cli", *command.split(), *(["--json"] if as_json and is_result else [])),
            cwd=self.folder,
            env=isolated_environment() | {"TASKLOOM_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr if as_json and not is_result else None,
        )
        if finished.returncode != expected:
            raise Refusal(f"The demo stopped: `taskloom {command}` exited {finished.returncode}.")
