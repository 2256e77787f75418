"""What the board remembers of the past: who worked when, and how tasks moved between statuses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Final

from taskloom.lifecycle import WORKING

STINTS_KEPT: Final = 50

Stint = tuple[str, int, datetime, datetime | None, str | None]
"""The fields of `board_stint`: actor, attempt, start, end and outcome."""


def stints_after(
    stints: Sequence[Stint], status: str, actor: str, attempt: int, time: datetime
) -> Sequence[Stint]:
    """A task's stints once it has this status."""
    running = bool(stints) and stints[-1][3] is None
    if running == (status in WORKING):
        return stints
    if running:
        return [*stints[:-1], (*stints[-1][:3], time, status)]
    return [*stints[1 - STINTS_KEPT :], (actor, attempt, time, None, None)]


@dataclass(slots=True)
class _Counts:
    created: int = 0
    entered: int = 0
    exited: int = 0
    seconds: float = 0


class Traffic:
    """What to add to `board_flow`, by minute and status."""

    def __init__(self) -> None:
        # Many events share their commit's time, so it is cut to the minute only at the end.
        self._counts: defaultdict[tuple[datetime, str], _Counts] = defaultdict(_Counts)

    def created(self, status: str, time: datetime) -> None:
        self._counts[time, status].created += 1

    def moved(self, source: str, since: datetime, target: str, time: datetime) -> None:
        left = self._counts[time, source]
        left.exited += 1
        left.seconds += (time - since).total_seconds()
        self._counts[time, target].entered += 1

    def rows(self, workspace: str) -> Iterator[tuple[object, ...]]:
        for (time, status), each in self._counts.items():
            yield workspace, time, status, each.created, each.entered, each.exited, each.seconds
