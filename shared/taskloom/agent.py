"""A launchable agent: one that a dispatcher has registered."""

from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct, field

from taskloom import limits
from taskloom.launch import Purpose, Usage


class Brake(StrEnum):
    OPERATOR = "operator"
    BUDGET = "budget"
    FAILURES = "failures"
    REVIEWS = "reviews"


class Pause(Struct, frozen=True):
    brake: Brake
    message: str
    command: str


class Station(Struct, kw_only=True):
    """What one dispatcher offers an agent."""

    runtime: str
    max_sessions: int
    max_minutes: float
    has_check: bool
    seen_at: datetime
    running: int = 0

    def is_online(self, now: datetime) -> bool:
        silence = timedelta(seconds=limits.DISPATCHER_SILENCE_SECONDS)
        return self.max_sessions > 0 and now - self.seen_at < silence

    @property
    def free_slots(self) -> int:
        return max(self.max_sessions - self.running, 0)


class Agent(Struct, kw_only=True):
    name: str
    stations: dict[str, Station] = field(default_factory=dict)
    """By dispatcher."""
    hold: str | None = None
    """Why the operator paused it."""
    paused: Pause | None = None
    sessions: int = 0
    """How many it has had."""
    in_review: int = 0
    succeeded: int = 0
    failed: int = 0
    failures_in_a_row: int = 0
    usage: Usage = Usage()
    last_active_at: datetime | None = None

    def pause_for(self, purpose: Purpose) -> Pause | None:
        """Reviews go on while too many tasks await them: they are what ends that pause."""
        if self.paused and self.paused.brake is Brake.REVIEWS and purpose is Purpose.REVIEW:
            return None
        return self.paused


class AgentReport(Agent, kw_only=True):
    online: bool
    running: int
    """The sessions that hold a slot."""
    max_sessions: int
    """Over the dispatchers that are online."""
    success_rate: float | None
    """From 0 to 1. Null until a session has succeeded or failed."""
