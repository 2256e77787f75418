"""What a host asks of a runtime, and what it gives one to work with."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from taskloom_services.dispatcher.host.bulletin import Bulletin
from taskloom_services.dispatcher.host.custody import Custody
from taskloom_services.dispatcher.host.delivery import Delivery
from taskloom_services.dispatcher.host.facts import Spec, Turn
from taskloom_services.dispatcher.host.folder import Folder
from taskloom_services.dispatcher.host.questions import Questions
from taskloom_services.dispatcher.host.redaction import Redactor
from taskloom_services.dispatcher.host.transcript import Transcript
from taskloom_services.foundation.processes.command import CannotRun, task_variables


class AgentGone(Exception):
    """The agent cannot go on. The message says why, in its own words where it left some."""


class Runtime(Protocol):
    @property
    def is_open(self) -> bool:
        """Whether it can take a prompt without `open`."""

    @property
    def can_reopen(self) -> bool:
        """Whether the session survives `stop`."""

    @property
    def last_words(self) -> str:
        """How the agent's process ended, and the end of its output."""

    async def open(self) -> str:
        """Begin the session or load it again, and return its id. Raises `AgentGone`."""

    async def prompt(self, delivery: Delivery) -> Turn:
        """Run one turn, and tell the delivery how far it has come. Raises `AgentGone`."""

    async def interrupt(self) -> bool:
        """Ask the agent to end its turn. False if it has no way to."""

    async def vanished(self) -> None:
        """Wait until the process of an idle agent ends unasked."""

    async def stop(self) -> None:
        """End all of the agent's processes."""


class Surroundings:
    def __init__(self, folder: Folder, spec: Spec, environment: Mapping[str, str]) -> None:
        self.folder, self.spec = folder, spec
        self._environment = environment
        self.custody = Custody(folder)
        self.bulletin = Bulletin(folder)
        self.questions = Questions(self.bulletin)
        redactor = Redactor(environment, spec.token)
        self.transcript = Transcript(folder.transcript, redactor, self.bulletin.changed)

    def check_runnable(self) -> None:
        program, worktree = self.spec.command[0], Path(self.spec.worktree)
        if not worktree.is_dir():
            raise CannotRun(f"The worktree {worktree} is missing.")
        located = str(worktree / program) if "/" in program else program
        if not shutil.which(located, path=self._environment.get("PATH")):
            raise CannotRun(f"Cannot run {program}: it is missing, or not executable.")

    def prepare_run(self, attempt: int | None = None) -> dict[str, str]:
        """Returns the environment of the agent's process."""
        spec = self.spec
        self.transcript.forget_output()
        own = task_variables(spec.task, spec.url, spec.token, attempt)
        return {**self._environment, **own, **self.custody.prepare()}
