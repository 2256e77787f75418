"""What a decision can ask to have loaded."""

from collections.abc import Collection
from typing import NamedTuple

from taskloom.lifecycle import Kind


class Tasks(NamedTuple):
    ids: Collection[str]


class Downstream(NamedTuple):
    """These tasks, and everything that waits for them at any depth."""

    ids: Collection[str]


class Pool(NamedTuple):
    """The ready tasks that one `task.claim_next` may take."""

    actor: str
    project: str | None
    kind: Kind | None
    tags: tuple[str, ...]


class ReadyTasks(NamedTuple):
    pool: Pool
    after: tuple[int, int]
    limit: int


class Keys(NamedTuple):
    ids: Collection[str]


class Assignments(NamedTuple):
    """The tasks that wait for an actor's work or review."""

    actor: str


class WorkspaceName(NamedTuple):
    name: str


Need = Tasks | Downstream | ReadyTasks | Keys | Assignments | WorkspaceName


class Missing(Exception):
    def __init__(self, need: Need) -> None:
        self.need = need
