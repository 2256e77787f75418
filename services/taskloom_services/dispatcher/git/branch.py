"""The names under which a repository keeps a task's work."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Final, Self

from taskloom_services.dispatcher.git.errors import GitError

_TASK: Final = re.compile(r"(?!.*(\.\.|\.$|\.lock$))\w[\w.-]*", re.ASCII)
_COMMIT: Final = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Branch:
    """`taskloom/<task>`, and the refs beside it. `docs/branches.md` lists them."""

    task: str
    owner: str
    """Tells this task from one with the same id in another workspace or home."""

    def __post_init__(self) -> None:
        if not _TASK.fullmatch(self.task):
            raise GitError(f"{self.task!r} cannot be part of a branch's name.")

    @classmethod
    def of(cls, workspace: str, task: str, created_at: datetime) -> Self:
        identity = f"{workspace} {task!r} {created_at.astimezone(UTC).isoformat()}"
        return cls(task, hashlib.sha256(identity.encode()).hexdigest()[:12])

    @property
    def name(self) -> str:
        return f"taskloom/{self.task}"

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    @property
    def namesakes(self) -> str:
        """The prefix of the refs of every task with this id."""
        return f"refs/taskloom/{self.task}/"

    @property
    def namespace(self) -> str:
        return f"{self.namesakes}{self.owner}/"

    @property
    def claim(self) -> str:
        return f"{self.namespace}claim"

    @property
    def inputs(self) -> str:
        return f"{self.namespace}inputs/"

    @property
    def recorded(self) -> str:
        return f"{self.namespace}recorded/"

    @property
    def rescued(self) -> str:
        return f"{self.namespace}rescued/"

    @property
    def shared(self) -> str:
        return f"{self.namespace}shared"


@dataclass(frozen=True)
class Dependency:
    """A task, and its recorded commit."""

    task: str
    commit: str

    def __post_init__(self) -> None:
        check_commit(self.commit)


def check_commit(commit: str) -> None:
    """A commit's id comes from the server, and must never pass for an option or a refspec."""
    if not _COMMIT.fullmatch(commit):
        raise GitError(f"{commit!r} is not the full id of a commit.")
