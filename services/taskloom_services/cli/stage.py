"""The scratch folder in which the demo runs its commands."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path
from typing import Final

from taskloom.errors import Refusal
from taskloom_services.cli import output
from taskloom_services.local import isolated_environment, python_module

#: Long enough for the first start, which downloads Postgres.
COMMAND_SECONDS: Final = 10 * 60

_FIRST_COMMIT: Final = (
    "init --quiet --initial-branch=main",
    "config user.name Demo",
    "config user.email demo@example.com",
    "add --all",
    "commit --quiet --message 'Start the project'",
)


@dataclass(frozen=True)
class Stage:
    folder: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def repository(self) -> Path:
        return self.folder / "repository"

    def furnish(self) -> None:
        if not shutil.which("git"):
            raise Refusal("The demo needs git, for its agents' worktrees.", "Install git 2.38+.")
        with as_file(files("taskloom_services.local") / "demo") as example:
            for source in example.rglob("*.*"):
                # Not `copytree`, which would also copy a read-only installation's modes.
                target = self.repository / source.relative_to(example)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        for command in _FIRST_COMMIT:
            self._execute(f"git {command}", ["git", *shlex.split(command)])

    def tell(self, story: str) -> None:
        output.say(f"\n{output.dim('# ' + story)}", err=output.wants_json())

    def run(self, command: str, *, is_result: bool = False) -> None:
        """With --json, only the command that `is_result` prints to standard output."""
        as_json = output.wants_json()
        output.say(output.bold(f"$ taskloom {command}"), err=as_json)
        arguments = [*shlex.split(command), *(["--json"] if as_json and is_result else [])]
        self._execute(
            f"taskloom {command}", python_module("cli", *arguments), aside=as_json and not is_result
        )

    def _execute(self, name: str, arguments: list[str], *, aside: bool = False) -> None:
        try:
            subprocess.run(
                arguments,
                cwd=self.repository,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr if aside else None,
                timeout=COMMAND_SECONDS,
                check=True,
            )
        except subprocess.SubprocessError as error:
            raise Refusal(f"The demo stopped: `{name}` did not succeed.") from error

    def _environment(self) -> dict[str, str]:
        """The user's git settings could sign commits, run hooks or name another repository."""
        inherited = isolated_environment().items()
        return {name: value for name, value in inherited if not name.startswith("GIT_")} | {
            "TASKLOOM_HOME": str(self.home),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
