"""What each side of the comparison provides."""

from collections.abc import Awaitable, Callable
from typing import Protocol

Call = Callable[[int], Awaitable[None]]
"""Everything that the caller of one task does."""


class Side(Protocol):
    """Opened for one scenario, with its best settings for it and its workers running."""

    submitted_at_once: int
    servers: dict[str, int]
    """The process id of each, apart from Postgres."""

    async def call(self, index: int) -> None:
        """One task, with a call for each step that is left to its caller."""

    async def connect(self) -> Call:
        """The same, on a connection of its own."""

    async def submit(self, indexes: range) -> None:
        """Hand tasks to the workers, in one call."""

    async def submit_chain(self, indexes: range) -> None:
        """The same, but each may start only once the one before it is recorded as done."""

    async def drain(self) -> None:
        """Return once every submitted task is recorded as done."""

    async def states(self) -> dict[str, int]:
        """How many tasks are in each state, with `done` for the finished."""
