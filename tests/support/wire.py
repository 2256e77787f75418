"""Messages exactly as a test spells them, each sent once."""

import json
import uuid

from tests.support.plain import Plain, confirmed, next_json


def request(name, /, **fields):
    return {"id": uuid.uuid4().hex, "type": name, **fields}


def outcomes(replies):
    return ["ok" if reply["ok"] else reply["error"]["code"] for reply in replies]


def outcome(reply):
    return outcomes([reply])[0]


class Wire(Plain):
    async def post(self, message, kind="commands"):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        await self.nats.publish(self.subject(kind), body)
        await confirmed(self.nats)

    async def receive(self):
        return await next_json(self.replies)

    async def send(self, message, kind="commands"):
        await self.post(message, kind)
        return await self.receive()
