"""Messages exactly as a test spells them, each sent once."""

import json
import uuid
from collections import Counter

from tests.support.plain import Plain, confirmed, next_json


def request(name, /, **fields):
    return {"id": uuid.uuid4().hex, "type": name, **fields}


def outcomes(replies):
    return ["ok" if reply["ok"] else reply["error"]["code"] for reply in replies]


def outcome(reply):
    return outcomes([reply])[0]


def _first_id(message):
    first = message[0] if isinstance(message, list) and message else message
    found = first.get("id") if isinstance(first, dict) else None
    return found if isinstance(found, str) else None


class Wire(Plain):
    def __init__(self, token):
        super().__init__(token)
        self._replies_owed = Counter()

    async def post(self, message, kind="commands"):
        if first_id := _first_id(message):
            self._replies_owed[first_id] += 1
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        await self.nats.publish(self.subject(kind), body)
        await confirmed(self.nats)

    async def receive(self):
        """Skips second replies: a killed writer's successor answers its last messages again."""
        while True:
            reply = await next_json(self.replies)
            first_id = _first_id(reply)
            if first_id not in self._replies_owed:
                return reply
            if self._replies_owed[first_id]:
                self._replies_owed[first_id] -= 1
                return reply

    async def send(self, message, kind="commands"):
        await self.post(message, kind)
        return await self.receive()
