"""Create a task and follow it until it closes, with nats-py and nothing of Taskloom's.

export NATS_URL=... TASKLOOM_TOKEN=...    # `nats_url` and `token` in connection.json
python examples/publisher.py "Fix login"
"""

import asyncio
import contextlib
import json
import os
import sys
import uuid
from typing import Any

import nats
from nats.aio.client import Client

TOKEN = os.environ["TASKLOOM_TOKEN"]
_, WORKSPACE, KEY, _ = TOKEN.split(".")

RESEND_SECONDS = 2
PATIENCE_SECONDS = 40
CLOSED = {"completed", "failed", "cancelled"}


async def send(connection: Client, command: dict[str, Any]) -> Any:
    """`request()` does not work: the reply comes on a subject that mirrors the command's."""
    sender = f"{WORKSPACE}.{KEY}.{uuid.uuid4().hex}"
    replies = await connection.subscribe(f"taskloom.replies.{sender}", max_msgs=1)
    # However often it is sent, a command with this id takes effect once.
    body = json.dumps({"id": str(uuid.uuid4()), **command}).encode()
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            await connection.publish(f"taskloom.commands.{sender}", body)
            with contextlib.suppress(TimeoutError):
                return json.loads((await replies.next_msg(RESEND_SECONDS)).data)


async def main(title: str) -> str | None:
    async with await nats.connect(os.environ["NATS_URL"], token=TOKEN) as connection:
        # Events are live, so subscribe first. The query `event.list` replays any that are missed.
        events = await connection.subscribe(f"taskloom.events.{WORKSPACE}.task.*")
        reply = await send(connection, {"type": "task.create", "title": title})
        if not reply["ok"]:
            return f"{reply['error']['code']}: {reply['error']['message']}"
        task = reply["result"]["task"]["id"]

        async for message in events.messages:
            for event in json.loads(message.data):
                if event["subject"] == task:
                    print(event["type"], task, flush=True)
                    if event["data"]["status"] in CLOSED:
                        return None
    return "The connection was closed."


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1])))
