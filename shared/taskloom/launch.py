"""What a task shows of the sessions that were launched for it."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Final

from msgspec import Struct, field

from taskloom import limits


class Purpose(StrEnum):
    WORK = "work"
    REVIEW = "review"


class LaunchState(StrEnum):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    CLOSING = "closing"
    SETTLED = "settled"


class Step(StrEnum):
    """What a dispatcher reserves, does outside, and records."""

    START = "start"
    DELIVER = "deliver"
    COMMIT = "commit"
    CHECK = "check"
    CLOSE = "close"
    REVOKE = "revoke"
    SAVE = "save"
    REMOVE = "remove"


CLEANUP: Final = (Step.CLOSE, Step.REVOKE, Step.SAVE, Step.REMOVE)


class Rest(StrEnum):
    """What a session that holds no slot is kept for."""

    REVIEW = "review"
    BLOCK = "block"


class DeliveryKind(StrEnum):
    FIRST = "first"
    FEEDBACK = "feedback"
    RESUME = "resume"
    MERGE = "merge"
    REMINDER = "reminder"


class DeliveryState(StrEnum):
    OPEN = "open"
    RESERVED = "reserved"
    ACKNOWLEDGED = "acknowledged"
    UNCERTAIN = "uncertain"
    VOID = "void"


class CheckState(StrEnum):
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"


class AlertKind(StrEnum):
    """Each is also a `CauseKind`."""

    LAUNCH_FAILING = "launch_failing"
    DELIVERY_UNCERTAIN = "delivery_uncertain"
    PERMISSION = "permission"
    REVIEW = "review"


class Usage(Struct, frozen=True):
    """As far as the runtime reports it."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0
    """In US dollars."""

    def plus(self, other: "Usage", times: int = 1) -> "Usage":
        return Usage(
            self.input_tokens + times * other.input_tokens,
            self.output_tokens + times * other.output_tokens,
            round(self.cost + times * other.cost, 9),
        )


class Lease(Struct):
    step: Step
    until: datetime | None
    """Null once it has run out. Its record is still taken, until a newer lease is given."""
    delivery: str | None = None


class Delivery(Struct):
    """One prompt for one session."""

    id: str
    kind: DeliveryKind
    state: DeliveryState = DeliveryState.OPEN
    up_to: int = 0
    """It carries the task's notes up to this `seq`."""

    @property
    def is_outstanding(self) -> bool:
        return self.state not in (DeliveryState.ACKNOWLEDGED, DeliveryState.VOID)


class Permission(Struct):
    """Something that a session asked to do, and its profile does not allow by itself."""

    id: str
    text: str
    asked_at: datetime
    allowed: bool | None = None


class Launch(Struct, kw_only=True):
    """One try at giving an agent a session. Its id is also the session's."""

    id: str
    task: str
    agent: str
    purpose: Purpose
    state: LaunchState = LaunchState.QUEUED
    revision: int = 0
    created_at: datetime
    traceparent: str | None = None
    """The W3C trace context of the command that caused it, if that was traced."""

    due: Step | None = None
    """What a dispatcher has to do next."""
    dispatcher: str | None = None
    fence: int = 0
    lease: Lease | None = None
    tries: int = 0
    """How many launches in a row failed to start before this one."""
    failures: int = 0
    """How often in a row its current step has failed."""
    error: str | None = None
    retry_at: datetime | None = None
    awaits_commit_of: str | None = None

    runtime: str | None = None
    runtime_session: str | None = None
    """What the agent's own program calls the session."""
    key: str | None = None
    repository: str | None = None
    worktree: str | None = None
    branch: str | None = None
    credential: str | None = None
    """Names the repository credential, and is not secret."""
    has_check: bool = False
    max_minutes: float = 0

    claimed: bool = False
    rests: Rest | None = None
    active_since: datetime | None = None
    """Set while it holds a slot."""
    active_seconds: float = 0
    deliveries: list[Delivery] = field(default_factory=list)
    told: int = 0
    """The session has had the task's notes up to this `seq`."""
    permissions: list[Permission] = field(default_factory=list)
    usage: Usage = Usage()
    transcript_entries: int = 0
    transcript_bytes: int = 0

    ending: str | None = None
    """Why it was closed."""
    cleaned: list[Step] = field(default_factory=list)
    abandoned: bool = False

    @property
    def is_open(self) -> bool:
        return self.state not in (LaunchState.CLOSING, LaunchState.SETTLED)

    @property
    def is_over(self) -> bool:
        """Whether nothing waits for it any more."""
        return self.state is LaunchState.SETTLED or self.abandoned

    @property
    def delivery(self) -> Delivery | None:
        """The latest. Only that one can be outstanding."""
        return self.deliveries[-1] if self.deliveries else None

    @property
    def runs_until(self) -> datetime | None:
        """When it will have used up `max_minutes`."""
        if self.active_since is None or self.state is not LaunchState.RUNNING:
            return None
        return self.active_since + timedelta(minutes=self.max_minutes, seconds=-self.active_seconds)

    @property
    def asks_until(self) -> datetime | None:
        """When its oldest unanswered request will have waited too long."""
        patience = timedelta(seconds=limits.PERMISSION_SECONDS)
        unanswered = (each for each in self.permissions if each.allowed is None)
        return next((each.asked_at + patience for each in unanswered), None)

    @property
    def timers(self) -> tuple[datetime | None, ...]:
        leased_until = self.lease.until if self.lease else None
        return self.retry_at, leased_until, self.runs_until, self.asks_until

    def forget_failures(self) -> None:
        self.failures, self.error, self.retry_at = 0, None, None


class Check(Struct):
    state: CheckState = CheckState.PENDING
    output: str = ""
    """Its end."""


class Handover(Struct):
    """The work that a session last submitted or completed."""

    launch: str
    repository: str | None
    branch: str | None
    commit: str | None = None
    """Null until it is recorded."""
    check: Check | None = None


class Replacement(Struct):
    """An assignment that commits once the old session is settled."""

    actor: str | None


class Alert(Struct, frozen=True):
    """Why the task's sessions need somebody, and the shell command that helps."""

    kind: AlertKind
    message: str
    command: str


class Dispatch(Struct):
    launches: list[Launch] = field(default_factory=list)
    """Oldest first. Only the latest few of the settled ones are kept."""
    handover: Handover | None = None
    usage: Usage = Usage()
    """Of all its sessions, reviewers' too."""
    failed_checks: int = 0
    review_rounds: int = 0
    """How often an agent's session has rejected the work."""
    check_only: bool = False
    """It is in review only for its check, and completes if that passes."""
    awaits_review_for: str | None = None
    """The agent whose work it counts as, while it is in review."""
    awaited_by: list[str] = field(default_factory=list)
    """The tasks whose launches wait for its commit."""
    replacement: Replacement | None = None
    alert: Alert | None = None

    def find(self, launch_id: str | None) -> Launch | None:
        return next((each for each in self.launches if each.id == launch_id), None)

    def current(self, purpose: Purpose) -> Launch | None:
        return next((one for one in self.launches if one.is_open and one.purpose is purpose), None)


class TranscriptEntry(Struct):
    session: str
    number: int
    """From 1, within its session."""
    time: datetime
    kind: str
    text: str
