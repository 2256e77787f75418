"""What a dispatcher tells a host, and what the host reports."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

RuntimeName = Literal["process", "acp"]


class Policy(Struct, frozen=True):
    commands: list[list[str]] = field(default_factory=list)
    """A shell command is permitted if its first words are one of these."""
    ask: bool = True
    """Whether a request that is not permitted waits for an answer, or is denied at once."""


class Spec(Struct, frozen=True, kw_only=True):
    """What a session is. It is kept in the host's folder, which only its owner can read."""

    runtime: RuntimeName
    command: list[str]
    worktree: str
    task: str
    agent: str
    url: str
    """The gateway."""
    token: str
    """The session's own."""
    review: bool = False
    """Whether a `process` program's exit approves or rejects, rather than completes or fails."""
    policy: Policy = Policy()

    def __repr__(self) -> str:
        return f"Spec(agent={self.agent!r}, task={self.task!r})"


class State(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    IN_TURN = "in_turn"
    SUSPENDED = "suspended"
    """Idle, with the agent's process stopped. The next prompt loads it again."""
    ENDED = "ended"


class Ending(StrEnum):
    CLOSED = "closed"
    NOT_STARTED = "not_started"
    """The agent could not be run, or would not open a session."""
    DIED = "died"
    """The agent ended in a turn, or cannot be loaded again."""
    LOST = "lost"
    """The host itself was killed. The agent may be running until `close`."""


class Evidence(StrEnum):
    NONE = "none"
    """The host has never begun to send it."""
    SENDING = "sending"
    """It may or may not have arrived."""
    ACCEPTED = "accepted"
    REFUSED = "refused"
    """It certainly did not arrive, and can be sent again."""


class Receipt(Struct, frozen=True):
    evidence: Evidence
    reason: str = ""


class Turn(Struct, frozen=True):
    """A turn that is over. For `process`, the host has reported on the task by now."""

    delivery: str
    outcome: Literal["finished", "interrupted", "failed"]
    """`interrupted` follows `end_turn`. `failed` is an error or a non-zero exit."""
    detail: str = ""


class Usage(Struct, frozen=True):
    """The session's totals, as far as the runtime reports them."""

    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    cost: float | None = None
    currency: str | None = None


class PermissionRequest(Struct, frozen=True):
    id: str
    text: str
    """What the agent wants to do."""
    asked_at: float


class Status(Struct, frozen=True):
    """Times are seconds since the epoch."""

    state: State = State.STARTING
    pid: int | None = None
    """The host's."""
    session_id: str | None = None
    """The runtime's own id for the session, known once it has started."""
    turn_began_at: float | None = None
    worked_seconds: float = 0
    """The length of all the turns that are over."""
    last_turn: Turn | None = None
    permissions: tuple[PermissionRequest, ...] = ()
    """Those that wait for an answer."""
    usage: Usage = Usage()
    ending: Ending | None = None
    reason: str = ""
    """Why it ended, with the program's own last words."""


EntryKind = Literal[
    "prompt", "message", "thought", "tool", "permission", "output", "usage", "notice"
]


class Entry(Struct, frozen=True):
    """A piece of the transcript, free of secrets and control characters."""

    at: float
    kind: EntryKind
    text: str


class Excerpt(Struct, frozen=True):
    entries: list[Entry]
    offset: int
    """Where the next read starts."""
