"""Reading a waiting message's body back from the stream."""

from typing import Final

from msgspec import Struct
from msgspec.json import Decoder
from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom.wire import to_json
from taskloom_services.foundation import streams

FETCH_SECONDS: Final = 10

_GET: Final = f"$JS.API.STREAM.MSG.GET.{streams.COMMANDS}"
_NO_MESSAGE_FOUND: Final = 10037


class _Stored(Struct):
    subject: str
    data: bytes = b""


class _Error(Struct, frozen=True):
    err_code: int = 0
    description: str = ""


class _Answer(Struct):
    message: _Stored | None = None
    error: _Error = _Error()


_read_answer: Final = Decoder(_Answer).decode


async def fetch_body(nats: Client, message: Msg) -> bytes | None:
    """None if the stream has lost it, or it was delivered twice and is finished."""
    # Not nats-py's `get_msg`, which parses the headers that the client wrote.
    wanted = to_json({"seq": message.metadata.sequence.stream})
    answer = _read_answer((await nats.request(_GET, wanted, timeout=FETCH_SECONDS)).data)
    if answer.message is not None:
        # A stream that was made anew may have given this number to another sender's message.
        return answer.message.data if answer.message.subject == message.subject else None
    if answer.error.err_code == _NO_MESSAGE_FOUND:
        return None
    raise ConnectionError(f"a waiting command cannot be read: {answer.error.description}")
