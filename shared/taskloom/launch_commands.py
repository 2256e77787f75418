"""The commands of session dispatch: those of managers, then those of dispatchers."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, StringConstraints

from taskloom import limits, results
from taskloom.commands import Command, TaskCommand
from taskloom.fields import (
    Counter,
    Moment,
    NewActor,
    Reference,
    SecretHash,
    Text,
    TimeoutMinutes,
)
from taskloom.launch import Step
from taskloom.lifecycle import Role
from taskloom.request import Input

Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]
Remark = Annotated[str, StringConstraints(min_length=1, max_length=limits.REMARK_CHARACTERS)]


class AgentCommand(Command):
    role = Role.MANAGER
    returns = results.AgentNames

    agent: Reference | None = None
    """The default is every registered agent."""


class PauseAgent(AgentCommand):
    """Start no more sessions for an agent. Those that run go on."""

    type: Literal["agent.pause"] = "agent.pause"
    reason: Remark | None = None


class ResumeAgent(AgentCommand):
    """Lift the operator's pause, and the one that failed sessions caused."""

    type: Literal["agent.resume"] = "agent.resume"


class AbandonLaunch(TaskCommand):
    """Stop waiting for a dispatcher that is gone: revoke its sessions' keys and free the task."""

    role = Role.MANAGER
    type: Literal["launch.abandon"] = "launch.abandon"


class RetryDelivery(TaskCommand):
    """Settle a prompt that may not have reached its session."""

    role = Role.MANAGER
    type: Literal["delivery.retry"] = "delivery.retry"
    resend: bool = False
    """Send it again, though the session may then have it twice."""


class AnswerPermission(TaskCommand):
    """Allow or refuse what a session asked to do."""

    role = Role.MANAGER
    type: Literal["permission.answer"] = "permission.answer"
    allow: bool
    request: Reference | None = None
    """The default is the oldest that is unanswered."""


class DispatcherCommand(Command):
    role = Role.DISPATCHER

    dispatcher: Reference
    """The sender's persistent id."""


class RegisterAgent(DispatcherCommand):
    """Make an agent launchable. Repeating it shows that the dispatcher is online."""

    returns = results.AgentNames
    type: Literal["agent.register"] = "agent.register"
    agent: NewActor
    runtime: Reference
    max_sessions: Annotated[int, Field(ge=0, le=limits.AGENT_SESSIONS)]
    """Zero says that this dispatcher is going offline."""
    max_minutes: TimeoutMinutes = 120
    has_check: bool = False


class LaunchCommand(DispatcherCommand):
    returns: ClassVar[type[results.OneLaunch]] = results.OneLaunch

    task: Reference
    launch: Reference


class ReserveStep(LaunchCommand):
    """Take the lease on the step that is due. A `fence` of null means: not now."""

    returns = results.Reservation
    type: Literal["launch.reserve"] = "launch.reserve"
    step: Step
    seconds: Annotated[float, Field(gt=0, le=limits.LEASE_SECONDS)] = 60
    secret_hash: SecretHash | None = None
    """For `start`: the hash of the session key's secret."""


class StartedSession(Input):
    runtime_session: Remark | None = None
    repository: Remark
    worktree: Remark
    branch: Remark | None = None
    credential: Remark | None = None


class RecordStep(LaunchCommand):
    """Record how a reserved step went."""

    type: Literal["launch.record"] = "launch.record"
    fence: Counter
    error: Remark | None = None
    """It failed. For `deliver`: the runtime refused the prompt."""
    session: StartedSession | None = None
    """For `start`."""
    accepted: bool = False
    """For `deliver`: the journal shows receipt. With no `error` either, it is uncertain."""
    commit: Commit | None = None
    """For `commit`."""
    patch: Text | None = None
    """For `commit`: what the task changed, for reviewers who cannot reach the repository."""
    patch_truncated: bool = False
    passed: bool = False
    """For `check`."""
    output: Text = ""
    """For `check`."""


class ReportedUsage(Input):
    input_tokens: Annotated[int, Field(ge=0, le=limits.SESSION_TOKENS)] = 0
    output_tokens: Annotated[int, Field(ge=0, le=limits.SESSION_TOKENS)] = 0
    cost: Annotated[float, Field(ge=0, le=limits.SESSION_DOLLARS)] = 0


class AskedPermission(Input):
    id: Reference
    text: Remark


class ReportSession(LaunchCommand):
    """Say how a session stands. Each field is a state, so a repeat changes nothing."""

    type: Literal["launch.report"] = "launch.report"
    usage: ReportedUsage | None = None
    """Since the session began."""
    permissions: Annotated[
        list[AskedPermission], Field(max_length=limits.PERMISSIONS_ASKED, fail_fast=True)
    ] = Field(default_factory=list)
    """All that it waits for."""
    received: Reference | None = None
    """The latest delivery that its journal shows as accepted."""
    turn_ended: Text | None = None
    """Set once the turn that this delivery began is over: to its error, if it had one."""
    ended: Remark | None = None
    """It is gone for good, for this reason."""
    interrupted: bool = False
    """It ended because its dispatcher was stopped, which is no failure."""


class NewEntry(Input):
    time: Moment
    kind: Reference
    text: Text = ""


class AppendTranscript(LaunchCommand):
    """Store and stream a session's next entries. Those that are already stored are skipped."""

    type: Literal["transcript.append"] = "transcript.append"
    after: Counter
    """How many entries come before these."""
    entries: Annotated[list[NewEntry], Field(max_length=limits.LIST_ITEMS, fail_fast=True)]
