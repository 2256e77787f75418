"""Taskloom's contract and client."""

from importlib import import_module
from typing import TYPE_CHECKING

from taskloom.errors import (
    ActorNotFound,
    CheckPending,
    ClaimLost,
    DeliveryUncertain,
    DependencyCycle,
    Expired,
    Forbidden,
    IdempotencyConflict,
    Internal,
    InvalidCommand,
    InvalidDependencyIndex,
    InvalidTransition,
    KeyNotFound,
    LimitExceeded,
    NotAProject,
    NotAssignee,
    ProjectNotFound,
    ReassignmentPending,
    Refusal,
    SelfDependency,
    SelfReview,
    StaleLease,
    TaskAlreadyClaimed,
    TaskBlocked,
    TaskExists,
    TaskNotFound,
    TaskScheduled,
    Unauthenticated,
    Unavailable,
    VersionConflict,
    WorkspaceExists,
    WrongSession,
)
from taskloom.lifecycle import Kind, Priority, Role, Status, Until

if TYPE_CHECKING:
    from taskloom.blocking import BlockingClient, BlockingJob
    from taskloom.client import Client
    from taskloom.events import Event
    from taskloom.jobs import Job
    from taskloom.task import Task

__all__ = [
    "ActorNotFound",
    "BlockingClient",
    "BlockingJob",
    "CheckPending",
    "ClaimLost",
    "Client",
    "DeliveryUncertain",
    "DependencyCycle",
    "Event",
    "Expired",
    "Forbidden",
    "IdempotencyConflict",
    "Internal",
    "InvalidCommand",
    "InvalidDependencyIndex",
    "InvalidTransition",
    "Job",
    "KeyNotFound",
    "Kind",
    "LimitExceeded",
    "NotAProject",
    "NotAssignee",
    "Priority",
    "ProjectNotFound",
    "ReassignmentPending",
    "Refusal",
    "Role",
    "SelfDependency",
    "SelfReview",
    "StaleLease",
    "Status",
    "Task",
    "TaskAlreadyClaimed",
    "TaskBlocked",
    "TaskExists",
    "TaskNotFound",
    "TaskScheduled",
    "Unauthenticated",
    "Unavailable",
    "Until",
    "VersionConflict",
    "WorkspaceExists",
    "WrongSession",
]

# Loaded on first use, so that one-shot commands never pay for pydantic or nats-py.
_LAZY = {
    "BlockingClient": "blocking",
    "BlockingJob": "blocking",
    "Client": "client",
    "Event": "events",
    "Job": "jobs",
    "Task": "task",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'taskloom' has no attribute {name!r}")
        return getattr(import_module(f"taskloom.{_LAZY[name]}"), name)
