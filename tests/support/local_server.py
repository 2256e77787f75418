"""A home that a test drives through the real `taskloom` command."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from taskloom.connection import connection_file
from taskloom_services.local.control import stop
from taskloom_services.local.home import Home
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.processes import running_in


@dataclass
class LocalServer:
    home: Path
    folder: Path
    """Where commands run."""
    program: Path = TASKLOOM
    variables: dict[str, object] = field(default_factory=dict)
    process_options: dict[str, Any] = field(default_factory=dict)
    _started: list[subprocess.Popen[str]] = field(default_factory=list)

    def popen(self, *arguments: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=clean_environment(TASKLOOM_HOME=self.home, **self.variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **self.process_options,
        )
        self._started.append(process)
        return process

    def run(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        process = self.popen(*arguments)
        stdout, stderr = process.communicate()
        assert process.returncode == status, f"taskloom {arguments}:\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def json(self, *arguments: str, status: int = 0) -> Any:
        return json.loads(self.run("--json", *arguments, status=status).stdout)

    def up(self) -> Any:
        return self.json("up", "--detach", "--port", "0")

    @property
    def connection(self) -> dict[str, str]:
        return dict(json.loads(connection_file(self.home).read_text()))

    def process(self, name: str) -> psutil.Process:
        processes = self.json("status")["processes"]
        return psutil.Process(next(each["pid"] for each in processes if each["name"] == name))

    def processes(self) -> list[psutil.Process]:
        """The supervisor, and everything under it."""
        supervisor = self.process("supervisor")
        return [supervisor, *supervisor.children(recursive=True)]

    def strays(self) -> list[psutil.Process]:
        """Whatever runs in the home, recorded or not."""
        return running_in(self.home)

    def close(self) -> None:
        for process in self._started:
            if process.returncode is None:
                process.kill()
                process.communicate()
        stop(Home(self.home))
