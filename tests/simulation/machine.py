"""What a dispatcher acts on: session hosts, worktrees and a profile's commands."""

import asyncio
import shutil
from types import SimpleNamespace
from unittest.mock import patch

from msgspec.structs import replace

from taskloom.tokens import Token
from taskloom_services.dispatcher import dispatch, driver, prompts, steps, workplace
from taskloom_services.dispatcher.git import GitError
from taskloom_services.dispatcher.git.changes import Changes
from taskloom_services.dispatcher.git.worktree import Removal
from taskloom_services.dispatcher.host.facts import (
    Ending,
    Entry,
    Evidence,
    Excerpt,
    PermissionRequest,
    Receipt,
    State,
    Status,
    Turn,
)
from tests.simulation import agents
from tests.simulation.faults import Fault
from tests.simulation.processes import CURRENT, Process


async def step():
    """These are few among a run's messages and statements, so they have a fault of their own."""
    dispatcher = CURRENT.get()
    if dispatcher.alive and dispatcher.world.faults.strikes(Fault.CRASH_AT_WORK, dispatcher.name):
        dispatcher.kill()
    await dispatcher.step()


class Machine:
    """It stands for the class `Host`, and outlives every dispatcher."""

    def __init__(self, world):
        self._world = world
        self.hosts = {}
        self.merged = {}
        """For each worktree, the tasks whose work it has."""

    def stand_ins(self):
        return [
            *(patch.object(module, "Host", self) for module in (dispatch, steps, workplace)),
            *(patch.object(workplace, name, self._tree) for name in ("Worktree", "ReviewTree")),
            *(patch.object(module, "own_changes", self._changes) for module in (steps, prompts)),
            patch.object(steps, "run_command", self._run_command),
            patch.object(driver, "end_leftovers", lambda _path: step()),
        ]

    async def create(self, root, launch, spec, _environment):
        await step()
        if root / launch not in self.hosts:
            host = Host(self._world, root / launch, spec)
            self._world.auditor.session_made(host)
            self.hosts[host.folder] = host
        await step()
        return self.hosts[root / launch]

    def find(self, root, launch):
        return self.hosts.get(root / launch)

    def find_all(self, root):
        return [host for host in self.hosts.values() if host.folder.parent == root]

    async def chore(self, name, effect=lambda: None):
        """It takes time, and may fail or be cut off before or after it has had its effect."""
        await self._work(name)
        outcome = effect()
        await self._work(name)
        return outcome

    def new_commit(self):
        return self._world.random.randbytes(20).hex()

    async def _work(self, name):
        await asyncio.sleep(self._world.random.uniform(0, 0.1))
        await step()
        if self._world.faults.strikes(Fault.CHORE, name):
            raise GitError(f"{name} failed.")

    def _tree(self, repository, path, branch, _remote):
        def merge(commits):
            tasks = self.merged.setdefault(str(path), set())
            tasks.update(() if isinstance(commits, str) else (each.task for each in commits))

        def remove():
            self.merged.pop(str(path), None)
            return Removal()

        return SimpleNamespace(
            repository=repository,
            branch=branch,
            prepare=lambda commits: self.chore("merge", lambda: merge(commits)),
            commit=lambda _message: self.chore("commit", self.new_commit),
            remove=lambda: self.chore("remove", remove),
        )

    async def _changes(self, _repository, _branch, commit, _remote=None):
        return Changes(commit, [], "", truncated=False)

    async def _run_command(self, command, *_):
        await self.chore(command[0])
        return Ran(not self._world.faults.strikes(Fault.CHORE, command[0]))


class Ran:
    def __init__(self, passed):
        self.passed = passed

    def __str__(self):
        return "It passed." if self.passed else "It failed."


class Host:
    """One session, with the methods and the promises of `dispatcher/host/handle.py`."""

    def __init__(self, world, folder, spec):
        self._world, self.folder, self.spec = world, folder, spec
        self.launch, self.token = folder.name, Token.parse(spec.token)
        self._process = Process(world, f"session {self.launch}", mortal=False)
        self._status = Status(State.IDLE, session_id=self.launch)
        self._changed = asyncio.Event()
        self._journal, self._entries, self._answers = {}, [], {}
        self._turn = None
        folder.mkdir(parents=True)

    @property
    def is_live(self):
        return self._status.state is not State.ENDED

    def status(self):
        return self._status

    def evidence(self, delivery):
        return self._journal.get(delivery, Evidence.NONE)

    def transcript(self, offset):
        return Excerpt(self._entries[offset:], len(self._entries))

    async def changes(self):
        while True:
            changed, was_live = self._changed, self.is_live
            yield self._status
            if not was_live:
                return
            await changed.wait()

    async def started(self):
        await self._world.machine.chore("open")
        return self._status

    async def prompt(self, delivery, text):
        await step()
        if self._status.state is not State.IDLE:
            return Receipt(Evidence.REFUSED, f"It is {self._status.state}.")
        self._world.auditor.prompted(self, delivery)
        # An agent that never shows receipt leaves the delivery uncertain.
        is_deaf = self._world.faults.strikes(Fault.CHORE, "a prompt's receipt")
        self._journal[delivery] = Evidence.SENDING if is_deaf else Evidence.ACCEPTED
        self._entries.append(Entry(self._world.loop.now().timestamp(), "prompt", text))
        if not is_deaf:
            self._turn = delivery, self._process.spawn(self._take_turn())
            self._update(state=State.IN_TURN)
        return await self.inquire(delivery)

    async def inquire(self, delivery):
        await step()
        return Receipt(self._journal.get(delivery, Evidence.REFUSED))

    async def answer(self, request, *, allow):
        await step()
        if request in self._answers:
            self._answers.pop(request).set()

    async def end_turn(self):
        await step()
        if self._turn:
            self._turn[1].cancel()
            self._finish_turn("interrupted")

    suspend = end_turn

    async def close(self):
        await step()
        self.end(Ending.CLOSED)
        await step()

    async def remove(self):
        await self.close()
        if self._world.machine.hosts.pop(self.folder, None):
            shutil.rmtree(self.folder)

    # What the agent does

    async def ask_permission(self):
        request = PermissionRequest(str(len(self._entries)), "May I?", 0)
        answered = self._answers[request.id] = asyncio.Event()
        self._update(permissions=(request,))
        await answered.wait()
        self._update(permissions=())

    def end(self, ending):
        if self.is_live:
            self._process.kill()
            self._turn = None
            self._update(state=State.ENDED, ending=ending, reason=f"It {ending}.", permissions=())

    async def _take_turn(self):
        await (agents.review if self.spec.review else agents.work)(self._world, self)
        if self._turn and self._turn[1] is asyncio.current_task():
            self._finish_turn("finished")

    def _finish_turn(self, outcome):
        (delivery, _), self._turn = self._turn, None
        self._update(state=State.IDLE, last_turn=Turn(delivery, outcome), permissions=())

    def _update(self, **facts):
        self._status = replace(self._status, **facts)
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()
