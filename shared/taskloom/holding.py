"""What a client remembers of its own claims."""

from collections import OrderedDict
from typing import Final

from taskloom.lifecycle import MOVES, Who
from taskloom.task import Task

ATTEMPTS_REMEMBERED: Final = 100_000

_HOLDER_ONLY: Final = {name for name, move in MOVES.items() if move.who is Who.HOLDER} | {
    "task.heartbeat"
}
_HOLDER_OR_MANAGER: Final = {
    name for name, move in MOVES.items() if move.who is Who.HOLDER_OR_MANAGER
}


class Holding:
    def __init__(self) -> None:
        self._attempts: OrderedDict[str, int] = OrderedDict()
        self._current: set[str] = set()

    def began(self, task: Task) -> Task:
        self._attempts[task.id] = task.attempt
        self._attempts.move_to_end(task.id)
        self._current.add(task.id)
        if len(self._attempts) > ATTEMPTS_REMEMBERED:
            self._current.discard(self._attempts.popitem(last=False)[0])
        return task

    def ended(self, *task_ids: str) -> None:
        self._current.difference_update(task_ids)

    def attempt_for(self, command: str, task_id: str) -> int | None:
        """The attempt to send with a command, if the client gives it as the task's holder."""
        # Once its own claim has ended, a manager may still release or fail somebody else's.
        if command in _HOLDER_ONLY or (command in _HOLDER_OR_MANAGER and task_id in self._current):
            return self._attempts.get(task_id)
        return None
