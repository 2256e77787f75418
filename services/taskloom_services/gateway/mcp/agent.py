"""The caller of a tool: its link, and what is known of its claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import convert

from taskloom.link import Json, Link, result_of
from taskloom.results import Outcome, TaskPage


class Claims:
    """The attempts that one process began, so that it cannot finish somebody else's."""

    def __init__(self) -> None:
        self._attempts: dict[str, int] = {}
        self._ended: set[str] = set()

    def begin(self, task_id: str, attempt: int) -> None:
        self._attempts[task_id] = attempt
        self._ended.discard(task_id)

    def end(self, task_id: str) -> None:
        self._ended.add(task_id)

    def last_attempt(self, task_id: str) -> int | None:
        return self._attempts.get(task_id)

    def open_attempt(self, task_id: str) -> int | None:
        return None if task_id in self._ended else self.last_attempt(task_id)


class Siblings(Protocol):
    """The other agents of one config entry."""

    def departed(self) -> Sequence[str]:
        """Those whose process has ended."""

    async def release(self, holder: str, release: Json) -> None:
        """Send `task.release` in the holder's name, if it has departed."""


@dataclass
class Agent:
    link: Link
    known_name: str | None = None
    claims: Claims = field(default_factory=Claims)
    siblings: Siblings | None = None
    """None for an agent that came with a token of its own."""

    async def name(self) -> str:
        if self.known_name is None:
            self.known_name = str((await self.query("workspace.get"))["caller"]["actor"])
        return self.known_name

    def request(self, name: str, /, **fields: Any) -> Json:
        return {"id": self.link.new_id(), "type": name, **fields}

    async def command(self, name: str, /, **fields: Any) -> Json:
        return result_of(await self.link.command(self.request(name, **fields)))

    async def act(self, name: str, /, **fields: Any) -> Outcome:
        return outcome(await self.command(name, **fields))

    async def query(self, name: str, /, **fields: Any) -> Json:
        return result_of(await self.link.query({"type": name, **fields}))

    async def tasks(self, **filters: Any) -> TaskPage:
        return convert(await self.query("task.list", **filters), TaskPage)


def outcome(result: Json) -> Outcome:
    return convert(result["task"] | result, Outcome)
