"""NATS subjects."""

import re
from typing import Final, NamedTuple, Self

from taskloom.limits import NAME_CHARACTERS

SUBJECT_PART: Final = rf"[A-Za-z0-9_-]{{1,{NAME_CHARACTERS}}}"

#: The workspace that every installation starts with. Its admins may create others.
FIRST_WORKSPACE: Final = "default"
#: The key and the actor of the server's own services. No token ever names it.
SYSTEM: Final = "system"

_SENDER: Final = re.compile(rf"\.({SUBJECT_PART})\.({SUBJECT_PART})\.({SUBJECT_PART})")


class Sender(NamedTuple):
    """The last three parts of a request's subject. Any of them may be `*` in a subscription."""

    workspace: str
    key: str
    client: str

    @classmethod
    def of(cls, subject: str, prefix: str) -> Self | None:
        """Read what follows `prefix`, or give None if no reply could safely go there."""
        match = _SENDER.fullmatch(subject, len(prefix))
        return cls(*match.groups()) if match else None

    @property
    def commands(self) -> str:
        return f"{COMMANDS}.{self.workspace}.{self.key}.{self.client}"

    @property
    def queries(self) -> str:
        return f"{QUERIES}.{self.workspace}.{self.key}.{self.client}"

    @property
    def replies(self) -> str:
        return f"{REPLIES}.{self.workspace}.{self.key}.{self.client}"


COMMANDS: Final = "taskloom.commands"
QUERIES: Final = "taskloom.queries"
REPLIES: Final = "taskloom.replies"
EVENTS: Final = "taskloom.events"
BOARD: Final = "taskloom.board"
SESSIONS: Final = "taskloom.sessions"


def events(workspace: str, event_type: str = ">") -> str:
    return f"{EVENTS}.{workspace}.{event_type}"


def split_event_subject(subject: str) -> tuple[str, str]:
    """The workspace and the event type."""
    workspace, _, event_type = subject.removeprefix(f"{EVENTS}.").partition(".")
    return workspace, event_type


def board(workspace: str) -> str:
    return f"{BOARD}.{workspace}"


def transcript(workspace: str, session: str = "*") -> str:
    return f"{SESSIONS}.{workspace}.{session}"
