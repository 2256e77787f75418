"""How the writer's counts of tasks are named. They spare a list from counting what it matches."""

from datetime import datetime
from enum import StrEnum


class Dimension(StrEnum):
    """Besides status, kind and priority, a count is by one of these."""

    ALL = "all"
    TAG = "tag"
    ASSIGNEE = "assignee"
    """Tasks without one count under the empty name."""
    HOUR = "hour"
    """That of `completed_at`."""


def hour_number(utc: datetime) -> int:
    return utc.toordinal() * 24 + utc.hour


def hour_name(number: int) -> str:
    """Padded, so that names sort as hours do."""
    return f"{number:08}"
