"""Keeps what clients send away from the parts of nats-py that trust it.

nats-py obeys `Status` and `Nats-Consumer-Stalled` headers whoever wrote them. Its read loop dies,
with `is_connected` still true, on a subject that is not UTF-8. And it ends a subject at a form feed
or a vertical tab, which the server does not, so it takes the rest for a subscription's number.
"""

import re
from typing import Final

from nats.aio.client import Client
from nats.protocol import parser

_FROM_CLIENTS: Final = b"taskloom."
_TRACEPARENT: Final = re.compile(rb"\r\ntraceparent: ?([0-9a-f-]{55})(?=\r\n)", re.IGNORECASE)


def guard(connection: Client) -> None:
    process = connection._process_msg

    async def guarded(sid: int, subject: bytes, reply: bytes, data: bytes, headers: bytes) -> None:
        if headers and subject.startswith(_FROM_CLIENTS):
            kept = _TRACEPARENT.search(headers)
            headers = b"NATS/1.0\r\ntraceparent: %b\r\n\r\n" % kept[1] if kept else b""
        await process(sid, _decodable(subject), _decodable(reply), data, headers)

    connection._process_msg = guarded  # type: ignore[method-assign]
    parser.MSG_RE = _splitting_like_the_server(parser.MSG_RE)
    parser.HMSG_RE = _splitting_like_the_server(parser.HMSG_RE)


def _decodable(subject: bytes) -> bytes:
    return subject if subject.isascii() else subject.decode(errors="replace").encode()


def _splitting_like_the_server(line: re.Pattern[bytes]) -> re.Pattern[bytes]:
    return re.compile(line.pattern.replace(rb"[^\s]", rb"[^ \t\r\n]"))
