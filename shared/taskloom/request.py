"""What every command and query has in common."""

import builtins
from typing import ClassVar

from msgspec import Struct
from pydantic import BaseModel, ConfigDict

from taskloom.fields import RequestId
from taskloom.lifecycle import Role


class Input(BaseModel):
    """Something that a caller writes. A field that we do not know is a mistake, never ignored."""

    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)

    @classmethod
    def hint_for(cls, unknown_field: str) -> str | None:
        """What to do instead, if this is a name that callers are known to try."""
        return None


class Request(Input):
    role: ClassVar[Role]
    """The lowest role that may send it."""
    returns: ClassVar[builtins.type[Struct]]
    """The shape of its reply's `result`."""

    id: RequestId
    """Comes back in the reply. For a command it is also the idempotency key."""
    type: str
