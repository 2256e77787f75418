"""A client that uses nothing but nats-py and the documented subjects."""

import asyncio
import contextlib
import json
import uuid
from collections.abc import AsyncIterator
from typing import Any, Final, Self

from nats.aio.client import Client
from nats.aio.subscription import Subscription

from tests.support.waiting import PATIENCE_SECONDS

Json = dict[str, Any]

CLIENT: Final = "plain"


async def confirmed(connection: Client) -> None:
    """Twice, because the ping of one flush overtakes what nats-py has yet to write."""
    await connection.flush()
    await connection.flush()


class Plain:
    replies: Subscription

    def __init__(self, token: str) -> None:
        _, self.workspace, self.key, _ = token.split(".")
        self.nats = Client()
        self._errors: asyncio.Queue[Exception] = asyncio.Queue()

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(cls, url: str, token: str, **options: Any) -> AsyncIterator[Self]:
        plain = cls(token)
        options |= {"allow_reconnect": False, "error_cb": plain._errors.put}
        await plain.nats.connect(url, token=token, **options)
        async with plain.nats:
            plain.replies = await plain.subscribe(plain.subject("replies"))
            yield plain

    def subject(self, kind: str, client: str = CLIENT) -> str:
        return f"taskloom.{kind}.{self.workspace}.{self.key}.{client}"

    async def subscribe(self, subject: str) -> Subscription:
        subscription = await self.nats.subscribe(subject)
        await confirmed(self.nats)
        return subscription

    async def ask(self, kind: str, name: str, /, **fields: Any) -> Json:
        """Send a request once, so that its loss shows, and return its reply."""
        request_id = str(uuid.uuid4())
        await self.nats.publish(self.subject(kind), request(name, id=request_id, **fields))
        while (reply := await next_json(self.replies))["id"] != request_id:
            pass
        return reply

    async def create(self, title: str) -> Json:
        return (await self.ask("commands", "task.create", title=title))["result"]["task"]

    async def titles(self) -> list[str]:
        page = (await self.ask("queries", "task.list"))["result"]
        return sorted(task["title"] for task in page["tasks"])

    async def send_raw(
        self, subject: bytes, body: bytes, *, reply: bytes = b"", headers: bytes = b""
    ) -> None:
        """Publish what nats-py would refuse to."""
        sizes = [len(headers), len(headers) + len(body)] if headers else [len(body)]
        words = [b"HPUB" if headers else b"PUB", subject, reply, *(b"%d" % n for n in sizes)]
        line = b" ".join(word for word in words if word)
        await self.nats._send_command(line + b"\r\n" + headers + body + b"\r\n")
        await self.nats._flush_pending(force_flush=True)
        await confirmed(self.nats)

    async def next_error(self) -> str:
        return str(await asyncio.wait_for(self._errors.get(), PATIENCE_SECONDS))


def request(name: str, /, **fields: Any) -> bytes:
    return json.dumps({"id": str(uuid.uuid4()), "type": name, **fields}).encode()


def header_block(*lines: str) -> bytes:
    return "\r\n".join(["NATS/1.0", *lines, "", ""]).encode()


async def next_json(subscription: Subscription) -> Any:
    return json.loads((await subscription.next_msg(PATIENCE_SECONDS)).data)
