"""What the board remembers of the past: who worked when, and how tasks moved between statuses."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Final

from msgspec import Struct

from taskloom_services.projector.events import Moment

STINTS_KEPT: Final = 50


class Stint(Struct, gc=False):
    """The reader's `project_stints.sql` reads these fields by name."""

    actor: str | None
    attempt: int
    started_at: Moment
    ended_at: Moment | None = None
    outcome: str | None = None


class Traffic:
    """What to add to `board_flow`. The events of a commit share its time, so many are alike."""

    def __init__(self) -> None:
        self.created: list[tuple[str, Moment]] = []
        self.moved: list[tuple[str, Moment, str, Moment]] = []
        """Each has the status left and since when it held, then the one entered and when."""

    def rows(self, workspace: str) -> Iterator[tuple[object, ...]]:
        for (status, time), count in Counter(self.created).items():
            yield workspace, datetime.fromisoformat(time), status, count, 0, 0, 0
        for (source, since, target, time), count in Counter(self.moved).items():
            moment = datetime.fromisoformat(time)
            seconds = (moment - datetime.fromisoformat(since)).total_seconds()
            yield workspace, moment, source, 0, 0, count, count * seconds
            yield workspace, moment, target, 0, count, 0, 0
