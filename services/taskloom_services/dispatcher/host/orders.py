"""What goes over a host's socket: one order on a line, then its answer."""

from msgspec import Struct


class Prompt(Struct, tag=True):
    delivery: str
    text: str
    resend: bool


class Inquire(Struct, tag=True):
    delivery: str


class Answer(Struct, tag=True):
    request: str
    allow: bool


class EndTurn(Struct, tag=True):
    pass


class Suspend(Struct, tag=True):
    pass


class Resume(Struct, tag=True):
    pass


class Close(Struct, tag=True):
    pass


class Watch(Struct, tag=True):
    """Answered with a byte at each change, for as long as the host lives."""


Order = Prompt | Inquire | Answer | EndTurn | Suspend | Resume | Close | Watch
