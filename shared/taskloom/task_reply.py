"""The reply to a command on one task, decoded in one pass."""

from typing import Any, Final, Generic, TypeVar

from msgspec import Struct
from msgspec.json import Decoder

from taskloom.errors import Refusal
from taskloom.results import Outcome
from taskloom.task import Task

TaskT = TypeVar("TaskT", bound=Task)


class _Result(Struct, Generic[TaskT], gc=False):
    """`results.Effects`, without the empty lists that every reply would pay for."""

    task: TaskT
    unblocked_tasks: list[str] | None = None
    stuck_tasks: list[str] | None = None
    cancelled_tasks: list[str] | None = None
    assigned_tasks: list[str] | None = None
    awaiting_human_review: int = 0
    hint: str | None = None


_EFFECTS: Final = _Result.__struct_fields__[1:]


class TaskReply(Struct, Generic[TaskT], gc=False):
    seq: int = 0
    result: _Result[TaskT] | None = None
    error: dict[str, Any] | None = None

    def task(self) -> TaskT:
        """The task with what the command did to others, or the refusal raised."""
        if self.result is None:
            raise Refusal.from_wire(self.error or {})
        task = self.result.task
        if isinstance(task, Outcome):
            for name in _EFFECTS:
                if effect := getattr(self.result, name):
                    setattr(task, name, effect)
        return task


read_task: Final = Decoder(TaskReply[Task]).decode
read_outcome: Final = Decoder(TaskReply[Outcome]).decode
