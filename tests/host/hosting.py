"""Starting session hosts as a dispatcher does, and looking at what they report."""

import contextlib
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from taskloom.tokens import Token
from taskloom_services.dispatcher.host.facts import Evidence, Spec, State
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.foundation.processes.identity import Identity
from tests.support import eventually

SCRIPTED_AGENT = [sys.executable, str(Path(__file__).with_name("scripted_agent.py"))]

#: Leaves processes that hide from their parent in each way, and writes their ids to `pids`.
SCATTER = """
import os, time
def linger(*disguises):
    ready, done = os.pipe()
    if os.fork() == 0:
        for disguise in disguises:
            disguise()
        with open("pids.part", "a") as file:
            print(os.getpid(), file=file)
        os.execve("/bin/sleep", ["sleep", "600"], os.environ)
    os.close(done)
    os.read(ready, 1)
def orphan():
    if os.fork():
        os._exit(0)
linger()
linger(os.setsid, os.environ.clear)
linger(os.setsid, orphan)
linger(os.setsid, orphan, os.environ.clear)
os.rename("pids.part", "pids")
"""


@dataclass
class Hosts:
    root: Path
    worktree: Path

    async def create(self, command, launch="L1", environment=None, **spec):
        defaults = {
            "runtime": "acp",
            "worktree": str(self.worktree),
            "task": "T-1",
            "agent": "fixer",
            "url": "http://unused.invalid",
            "token": Token.generate("default").text,
        }
        spec = Spec(command=command, **defaults | spec)
        environment = {"PATH": os.environ["PATH"]} | (environment or {})
        return await Host.create(self.root, launch, spec, environment)

    async def scripted(self, *options, **spec):
        host = await self.create([*SCRIPTED_AGENT, *options], **spec)
        assert (await host.started()).state is State.IDLE, host.status().reason
        return host

    async def scattered(self):
        await eventually((self.worktree / "pids").exists)
        found = [Identity.of(int(pid)) for pid in (self.worktree / "pids").read_text().split()]
        assert len(found) == 4
        assert all(found)
        return found

    def heard(self, method):
        """The requests of this kind that the scripted agent has had."""
        lines = (self.worktree / "heard.jsonl").read_text().splitlines()
        return [each["params"] for each in map(json.loads, lines) if each.get("method") == method]


def script(*steps):
    return json.dumps(steps)


async def until(host, condition):
    async with contextlib.aclosing(host.changes()) as changes:
        async for status in changes:
            if condition(status):
                return status
    raise AssertionError(f"The session has ended: {host.status()}")


async def turn_end(host, delivery):
    status = await until(host, lambda now: now.last_turn and now.last_turn.delivery == delivery)
    return status.last_turn


async def take_turn(host, delivery, text=""):
    receipt = await host.prompt(delivery, text)
    assert receipt.evidence is Evidence.ACCEPTED, receipt
    return await turn_end(host, delivery)


def transcript(host, kind=None):
    entries, offset = [], 0
    while (excerpt := host.transcript(offset)).entries:
        entries += excerpt.entries
        offset = excerpt.offset
    return "".join(entry.text for entry in entries if kind in (None, entry.kind))
