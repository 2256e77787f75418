"""A workspace with a key for each caller, and tasks in whichever state a request needs."""

import asyncio
import contextlib
import itertools
import secrets

from taskloom.link import Link, result_of
from taskloom.tokens import Token
from tests.support import eventually

#: It is in every text and name of the workspace that a request does not itself carry.
SECRET = "confidential"
PATCH = f"+{SECRET} source code"
SAID = f"{SECRET} transcript"

_HERE = {"dispatcher": "here"}
_AUTHOR, _CRITIC, _IDLE = f"{SECRET}-author", f"{SECRET}-critic", "idle"
_STAFF = {
    "viewer": ("ada", "viewer"),
    "owner": ("ada", "worker"),
    "worker": ("lin", "worker"),
    "manager": ("max", "manager"),
    "dispatcher": ("ada", "dispatcher"),
}
_EVERYTHING = (
    *("workspace.get", "task.export", "note.export"),
    *("key.list", "actor.list", "agent.list", "dead_letter.list"),
)


class Scene:
    """Each method that a row names as `given` returns the values for that row's fields."""

    def __init__(self, nats, admin_token, links):
        self.tokens = {"admin": admin_token}
        self.workspace = Token.parse(admin_token).workspace
        self._nats, self._exits = nats, links
        self._shared = {}
        self._numbers = itertools.count(1)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, nats, operator):
        """`nats` is the services' own connection, on which any key speaks without logging in."""
        token = (await operator.create_workspace(f"matrix-{secrets.token_hex(4)}")).token
        async with contextlib.AsyncExitStack() as links:
            scene = cls(nats, token, links)
            tokens = await asyncio.gather(*(scene.new_key(*each) for each in _STAFF.values()))
            scene.tokens |= dict(zip(_STAFF, tokens, strict=True))
            yield scene

    async def hire_agents(self):
        terms = _HERE | {"runtime": "acp", "max_sessions": 100}
        agents = (_AUTHOR, _CRITIC, _IDLE)
        await asyncio.gather(
            *(self.send("dispatcher", "agent.register", agent=each, **terms) for each in agents)
        )

    async def send(self, who, name, /, **fields):
        """`who` is a caller, or a token."""
        link = await self._link(who)
        return result_of(await link.command({"id": link.new_id(), "type": name, **fields}))

    async def read(self, name, **fields):
        return result_of(await (await self._link("admin")).query({"type": name, **fields}))

    async def everything(self):
        return await asyncio.gather(*map(self.read, _EVERYTHING))

    async def new_key(self, actor, role):
        token = Token.generate(self.workspace)
        await self.send(
            "admin", "key.create", actor=actor, role=role, secret_hash=token.secret_hash
        )
        return token.text

    async def revoke(self, token):
        await self.send("admin", "key.revoke", key=Token.parse(token).key)

    async def once(self, make, *arguments):
        """What all requests may share that leave it as it is."""
        if (make, arguments) not in self._shared:
            self._shared[make, arguments] = asyncio.create_task(make(*arguments))
        return await self._shared[make, arguments]

    async def fill(self, fields, given):
        values = given | await self.once(self._surroundings)
        values |= {"fresh": f"new-{secrets.token_hex(4)}", "hash": _new_hash()}
        return _filled(fields, values)

    async def nothing(self):
        return {}

    async def spare_key(self):
        return {"key": Token.parse(await self.new_key("lin", "worker")).key}

    async def dead_letter(self):
        unreadable = f"{SECRET} {next(self._numbers)}"
        await self._nats.publish((await self._link("owner")).sender.commands, unreadable.encode())

        async def stored():
            letters = (await self.read("dead_letter.list"))["dead_letters"]
            return [each["id"] for each in letters if each["excerpt"] == unreadable]

        [letter] = await eventually(stored)
        return {"letter": letter}

    # Tasks of the pool

    async def pending(self, by="owner", **fields):
        task = f"task-{next(self._numbers)}"
        texts = {"title": SECRET, "description": SECRET, "tags": [task]}
        await self.send(by, "task.create", task=task, **texts, **fields)
        return {"task": task}

    async def dependent(self):
        return await self.pending(depends_on=(await self.once(self._surroundings))["dependency"])

    async def claimed(self):
        return await self._after(self.pending, "task.claim", lease_seconds=3600)

    async def working(self):
        return await self._after(self.claimed, "task.start")

    async def on_hold(self):
        return await self._after(self.working, "task.block", reason=SECRET)

    async def failed(self):
        return await self._after(self.working, "task.fail", reason=SECRET)

    async def completed(self):
        return await self._after(self.working, "task.complete", summary=SECRET)

    async def cancelled(self):
        return await self._after(self.pending, "task.cancel", by="admin")

    async def in_review(self):
        task = await self.pending("admin", reviewer="ada")
        by = await self.once(self.new_key, f"{SECRET}-colleague", "worker")
        await self.send(by, "task.claim", **task, start=True)
        await self.send(by, "task.submit", **task, summary=SECRET)
        return task

    # Tasks with sessions

    async def queued(self, **fields):
        return await self._latest_launch(await self.pending("admin", assign_to=_AUTHOR, **fields))

    async def reserved(self):
        launch = await self.queued()
        await self._dispatch("launch.reserve", launch, step="start", secret_hash=_new_hash())
        return launch

    async def launched(self, **fields):
        """Its session runs, and has the key in `token`."""
        return await self._start(await self.queued(**fields))

    async def asking(self):
        launch = await self.launched()
        await self._dispatch("launch.report", launch, permissions=[{"id": "1", "text": SECRET}])
        return launch

    async def session_at_work(self, **fields):
        launch = await self.launched(**fields)
        await self.send(launch["token"], "task.claim", task=launch["task"])
        return launch

    async def session_in_review(self):
        return await self._start(await self._latest_launch(await self._handed_in(reviewer=_CRITIC)))

    async def history(self):
        """A project's task, whose session has left a transcript, a note and a patch."""
        project = (await self.once(self._surroundings))["project"]
        launch = await self._handed_in(project=project)
        entry = {"time": "2030-01-01", "kind": "message", "text": SAID}
        await self._dispatch("transcript.append", launch, after=0, entries=[entry])
        return launch

    async def _surroundings(self):
        project, dependency = await asyncio.gather(self.pending(kind="project"), self.completed())
        return {"project": project["task"], "dependency": dependency["task"], "idle_agent": _IDLE}

    async def _after(self, state, command, by="owner", **fields):
        task = await state()
        await self.send(by, command, **task, **fields)
        return task

    async def _latest_launch(self, about):
        task = (await self.read("task.get", task=about["task"]))["task"]
        return {"task": task["id"], "launch": task["dispatch"]["launches"][-1]["id"]}

    async def _start(self, launch):
        token = Token.generate(self.workspace)
        session = {"repository": f"/{SECRET}", "worktree": f"/{SECRET}"}
        await self._step(launch, "start", token.secret_hash, session=session)
        await self._step(launch, "deliver", accepted=True)
        return launch | {"token": token.text}

    async def _handed_in(self, **fields):
        launch = await self.session_at_work(**fields)
        await self.send(launch["token"], "task.submit", task=launch["task"], summary=SECRET)
        await self._step(launch, "commit", commit="c0" * 20, patch=PATCH)
        return launch

    async def _step(self, launch, step, secret_hash=None, **outcome):
        lease = await self._dispatch("launch.reserve", launch, step=step, secret_hash=secret_hash)
        await self._dispatch("launch.record", launch, fence=lease["fence"], **outcome)

    async def _dispatch(self, name, launch, **fields):
        about = _HERE | {"task": launch["task"], "launch": launch["launch"]}
        return await self.send("dispatcher", name, **about, **fields)

    async def _link(self, who):
        return await self.once(self._open_link, self.tokens.get(who, who))

    async def _open_link(self, token):
        link = Link(self._nats, self.workspace, Token.parse(token).key)
        await self._exits.enter_async_context(link)
        return link


def _new_hash():
    return secrets.token_hex(32)


def _filled(template, values):
    match template:
        case dict():
            return {name: _filled(each, values) for name, each in template.items()}
        case list():
            return [_filled(each, values) for each in template]
        case str() if template.startswith("$"):
            return values[template[1:]]
    return template
