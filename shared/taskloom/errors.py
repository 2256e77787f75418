"""Refusals: one exception for each error code."""

from collections.abc import Mapping
from typing import Any, ClassVar, Final, Self

_BY_CODE: Final[dict[str, type["Refusal"]]] = {}


class Refusal(Exception):
    """A request that changed nothing.

    `message` names the task and the cause, `hint` the next step, and `details` is for programs.
    """

    code: str = "REFUSED"
    http_status: ClassVar[int] = 400
    leaves_receipt: ClassVar[bool] = True

    def __init_subclass__(cls, *, code: str, http: int, receipt: bool = True) -> None:
        cls.code, cls.http_status, cls.leaves_receipt = code, http, receipt
        _BY_CODE[code] = cls

    def __init__(self, message: str, hint: str = "", **details: Any) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint
        self.details = details

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()

    def to_wire(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "message": self.message,
            "hint": self.hint,
            "details": self.details,
        }

    @staticmethod
    def from_wire(error: Mapping[str, Any]) -> "Refusal":
        """The exception for a reply's `error`. A newer server's code gives a plain Refusal."""
        refusal = _BY_CODE.get(error["code"], Refusal)(error["message"], error["hint"])
        refusal.code, refusal.details = error["code"], error["details"]
        return refusal


class TaskNotFound(Refusal, code="TASK_NOT_FOUND", http=404):
    """No such task in this workspace."""

    @classmethod
    def named(cls, task: str) -> Self:
        return cls(f"There is no task {task}.", "Find its id with `taskloom list`.", task=task)


class ProjectNotFound(Refusal, code="PROJECT_NOT_FOUND", http=404):
    """No such project in this workspace."""

    @classmethod
    def named(cls, project: str) -> Self:
        hint = "Find its id with `taskloom list --kind project`."
        return cls(f"There is no project {project}.", hint, project=project)


class ActorNotFound(Refusal, code="ACTOR_NOT_FOUND", http=404):
    """No such actor in this workspace."""


class KeyNotFound(Refusal, code="KEY_NOT_FOUND", http=404):
    """No such key in this workspace."""


class DeadLetterNotFound(Refusal, code="DEAD_LETTER_NOT_FOUND", http=404):
    """No such dead letter in this workspace."""


class TaskExists(Refusal, code="TASK_EXISTS", http=409):
    """The chosen id is taken."""


class WorkspaceExists(Refusal, code="WORKSPACE_EXISTS", http=409):
    """The chosen workspace name is taken."""


class TaskAlreadyClaimed(Refusal, code="TASK_ALREADY_CLAIMED", http=409):
    """Somebody holds the task, perhaps the caller."""


class InvalidTransition(Refusal, code="INVALID_TRANSITION", http=409):
    """The task's status does not allow the command."""


class TaskBlocked(Refusal, code="TASK_BLOCKED", http=409):
    """The task waits for a dependency or is on hold."""


class TaskScheduled(Refusal, code="TASK_SCHEDULED", http=409):
    """The task's scheduled time has not come."""


class VersionConflict(Refusal, code="VERSION_CONFLICT", http=409):
    """The task changed since the caller read it."""


class ClaimLost(Refusal, code="CLAIM_LOST", http=409):
    """The caller's attempt is not the current one."""


class ReassignmentPending(Refusal, code="REASSIGNMENT_PENDING", http=409):
    """The task goes to another actor once its old session is settled."""


class DeliveryUncertain(Refusal, code="DELIVERY_UNCERTAIN", http=409):
    """Nothing shows whether the session got a prompt."""


class CheckPending(Refusal, code="CHECK_PENDING", http=409):
    """The work cannot be approved until its check has run."""


class StaleLease(Refusal, code="STALE_LEASE", http=409):
    """The launch is another dispatcher's, or its step was reserved again."""


class NotReplayable(Refusal, code="NOT_REPLAYABLE", http=409):
    """The dead letter cannot be sent again safely."""


class IdempotencyConflict(Refusal, code="IDEMPOTENCY_CONFLICT", http=409):
    """A command id was reused with other content."""

    @classmethod
    def over(cls, command_id: str | None) -> Self:
        return cls(
            f"The id {command_id} was already used for a different command.",
            "Give each new command a new id.",
        )


class NotAssignee(Refusal, code="NOT_ASSIGNEE", http=403):
    """The caller is not the assigned actor or the holder."""


class WrongSession(Refusal, code="WRONG_SESSION", http=403):
    """The claim belongs to another session of the same actor."""


class SelfReview(Refusal, code="SELF_REVIEW", http=403):
    """An agent tried to review its own work."""


class Forbidden(Refusal, code="FORBIDDEN", http=403):
    """The key's role is too low."""


class NotAProject(Refusal, code="NOT_A_PROJECT", http=422):
    """The id names a task that is not a project."""

    @classmethod
    def named(cls, task: str) -> Self:
        hint = "Find a project with `taskloom list --kind project`."
        return cls(f"{task} is a task, not a project.", hint, task=task)


class InvalidDependencyIndex(Refusal, code="INVALID_DEPENDENCY_INDEX", http=422):
    """An index points outside the list of tasks."""


class SelfDependency(Refusal, code="SELF_DEPENDENCY", http=422):
    """A task names itself as a dependency."""


class DependencyCycle(Refusal, code="DEPENDENCY_CYCLE", http=422):
    """Tasks would wait for each other for ever."""


class InvalidCommand(Refusal, code="INVALID_COMMAND", http=422):
    """The request is malformed."""


class Unauthenticated(Refusal, code="UNAUTHENTICATED", http=401, receipt=False):
    """The token is missing, wrong or revoked."""

    @classmethod
    def bad_key(cls) -> Self:
        return cls(
            "The key is unknown or has been revoked.",
            "Check TASKLOOM_TOKEN, or ask an admin for a new key: `taskloom key create`.",
        )


class Expired(Refusal, code="EXPIRED", http=408, receipt=False):
    """The command's deadline passed before it was applied."""


class LimitExceeded(Refusal, code="LIMIT_EXCEEDED", http=413, receipt=False):
    """The request is past a stated limit."""


class Internal(Refusal, code="INTERNAL", http=500, receipt=False):
    """A fault in the server stopped this one request."""

    @classmethod
    def logged(cls) -> Self:
        return cls("The server failed on this request, and changed nothing.", "See its log.")


class Unavailable(Refusal, code="UNAVAILABLE", http=503, receipt=False):
    """The server did not answer. A command may still take effect: resend it with the same id."""
