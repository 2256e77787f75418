"""Workspaces with something to look at, and the parts of the page that show it."""

from taskloom import limits
from taskloom.launch import CLEANUP
from taskloom.tokens import Token
from tests.support import eventually

DISPATCHER = "bench"


def panel(page):
    return page.get_by_role("complementary")


def dialog(page):
    return page.get_by_role("dialog")


def section(within, name):
    return within.get_by_role("region", name=name, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def connection(page):
    return page.get_by_role("status", name="Connection")


async def fail(worker, task, reason="The tests are red."):
    await worker.claim(task, start=True)
    await worker.fail(task, reason)


class Bench:
    """A dispatcher that only talks, to put sessions into states that real ones rarely reach."""

    def __init__(self, team, client, agent):
        self.team, self.client, self.agent = team, client, agent

    @classmethod
    async def open(cls, team, agent):
        bench = cls(team, await team.join(DISPATCHER, "dispatcher"), agent)
        await bench.send("agent.register", agent=agent, runtime="acp", max_sessions=4)
        return bench

    async def send(self, name, **fields):
        return await self.client.command(name, dispatcher=DISPATCHER, **fields)

    async def session(self, task, title, *, accepted=True):
        """Start one, deliver its first prompt, and return the fields that name its launch."""
        await self.team.admin.create(title, task=task, assign_to=self.agent)
        launch, fence = await self._reserve_start(task)
        place = {"repository": "/repository", "worktree": "/worktree"}
        await self.send("launch.record", **launch, fence=fence, session=place)
        deliver = await self.send("launch.reserve", **launch, step="deliver")
        await self.send("launch.record", **launch, fence=deliver["fence"], accepted=accepted)
        return launch

    async def fail_to_launch(self, task, error):
        await self.team.admin.create(task, task=task, assign_to=self.agent)
        for _ in range(limits.LAUNCH_TRIES):
            launch, fence = await eventually(lambda: self._reserve_start(task))
            await self.send("launch.record", **launch, fence=fence, error=error)
            for step in CLEANUP:
                if fence := (await self.send("launch.reserve", **launch, step=step))["fence"]:
                    await self.send("launch.record", **launch, fence=fence)

    async def _reserve_start(self, task):
        launch = {"task": task, "launch": (await self.team.admin.get(task)).launches[-1].id}
        secret = Token.generate(self.team.workspace).secret_hash
        start = await self.send("launch.reserve", **launch, step="start", secret_hash=secret)
        assert start["fence"], start
        return launch, start["fence"]

    async def say(self, launch, passages, after=0):
        entries = [{"time": "2027-01-02", "kind": kind, "text": text} for kind, text in passages]
        await self.send("transcript.append", **launch, after=after, entries=entries)

    async def ask(self, launch, text):
        await self.send("launch.report", **launch, permissions=[{"id": "first", "text": text}])


async def furnish(team, text=None):
    """A project with a task in every state. `text` takes the place of whatever people write."""

    def say(ordinary):
        return text or ordinary

    loom, worker = team.admin, await team.join("builder")
    fields = {"description": say("Do **this**."), "tags": [say("api")[:100]]}
    fields |= {"acceptance_criteria": [say("It works.")], "scope": [say("src")]}
    names = ("done", "working", "review", "failed", "question", "ready")
    tasks = [{"id": name, "title": say(f"The {name} task")[:500], **fields} for name in names]
    tasks.append({"id": "stuck", "title": say("The stuck task")[:500], "depends_on": ["failed"]})
    await loom.create_project(say("The project")[:500], tasks, task="project")
    for name in ("done", "working", "review", "question"):
        await worker.claim(name, start=True)
    await worker.complete("done", summary=say("Done."))
    await worker.note("review", say("Nearly there."))
    await worker.submit("review", summary=say("Please look."), deliverables=[say("report.md")])
    await worker.block("question", say("Which database?"))
    await fail(worker, "failed", say("The tests are red."))

    bench = await Bench.open(team, "scribe")
    launch = await bench.session("asking", say("The asking task")[:500])
    await bench.ask(launch, say("Run `make deploy`")[:2000])
    kinds = ("prompt", "message", "tool", "output", "notice")
    await bench.say(launch, [(kind, say(kind)) for kind in kinds])
