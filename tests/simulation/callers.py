"""The keys of a workspace, and sending commands with one."""

import contextlib

from taskloom.link import Link
from taskloom.tokens import hash_secret, key_id

WORKERS = ("ada", "lin")
#: Every workspace has these, under the same key ids, so that only its name tells them apart.
ROLES = {"boss": "admin", "runner": "dispatcher"} | dict.fromkeys(WORKERS, "worker")


def key_of(actor):
    return key_id(hash_secret(actor))


class Caller:
    def __init__(self, world, link):
        self._world, self.link = world, link
        self.workspace = link.sender.workspace

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(cls, world, workspace, key):
        async with Link(world.network, workspace, key) as link:
            yield cls(world, link)

    def request(self, verb, task=None, **fields):
        named = {"task": task} if task else {}
        name = verb if "." in verb else f"task.{verb}"
        return {"id": self.link.new_id(), "type": name, **named, **fields}

    async def send(self, verb, task=None, **fields):
        """The result, or None if it was refused or not answered."""
        return (await self.link.command(self.request(verb, task, **fields))).get("result")

    def text(self):
        """One that is used once, so that the log shows how often its command was applied."""
        return f"<{self.workspace} {next(self._world.numbers)}>"
