"""The NATS user that stands for a key."""

from typing import NamedTuple, Self

from taskloom import subjects
from taskloom.subjects import Sender
from taskloom_services.auth.claims import Claims


class User(NamedTuple):
    workspace: str
    key: str

    @classmethod
    def named(cls, name: str) -> Self:
        workspace, _, key = name.partition(".")
        return cls(workspace, key)

    @property
    def name(self) -> str:
        """What the server shows for a connection, in place of its token."""
        return f"{self.workspace}.{self.key}"

    @property
    def permissions(self) -> Claims:
        own = Sender(self.workspace, self.key, "*")
        readable = [own.replies, subjects.events(self.workspace), subjects.board(self.workspace)]
        readable.append(subjects.transcript(self.workspace))
        return {"pub": {"allow": [own.commands, own.queries]}, "sub": {"allow": readable}}
