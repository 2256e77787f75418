"""Those who plan, meddle, mend and watch."""

import asyncio
import contextlib
from datetime import timedelta

from taskloom.launch import AlertKind
from taskloom.lifecycle import WORKING, Priority, Status, allowed_commands
from taskloom.subscription import follow
from tests.simulation.callers import WORKERS, Caller, key_of

MOST_TASKS = 12
_MANAGERS_MOVES = ("assign", "release", "block", "unblock", "reject", "approve", "fail", "cancel")
_MANAGERS_MOVES += ("retry", "reopen", "reactivate")
_OTHER_MOVES = ("note", "note", "depend", "depend", "undepend", "update", "launch.abandon")


class Manager:
    """Looks at the stored tasks, and so acts on what may have changed by the time it is heard."""

    def __init__(self, world, me, launchable):
        self._world, self._random, self._me = world, world.random, me
        self._tables = world.postgres.workspaces[me.workspace]
        self._launchable = launchable
        self._sent = 0

    async def meddle(self):
        while self._world.faults.raging:
            for _ in range(self._random.choice((1, 1, 2, 5))):
                self._send(self._plan() if self._wants_tasks() else self._move())
                await asyncio.sleep(self._random.choice((0, 0.002)))
            await asyncio.sleep(self._random.uniform(0, 0.8))

    async def mend(self):
        """Only what the board asks a person to do. All the rest has to happen by itself."""
        while True:
            remedies = filter(None, map(self._remedy, self._tables.tasks.values()))
            if any(agent.paused for agent in self._tables.registered.values()):
                await self._me.send("agent.resume")
            await asyncio.gather(*map(self._me.link.command, remedies))
            await asyncio.sleep(1)

    def _send(self, request):
        # These ids do not rise with time, and the other workspace's manager uses the same.
        self._sent += 1
        self._me.link.command(request | {"id": str(self._sent)})

    def _wants_tasks(self):
        count = len(self._tables.tasks)
        return count < 3 or (count < MOST_TASKS and self._random.random() < 0.3)

    def _plan(self):
        random, request = self._random, self._me.request
        match random.randrange(4):
            case 0:
                members = [self._new_task(), self._new_task() | {"depends_on_indices": [0]}]
                outer = {"title": self._me.text(), "depends_on": self._some_tasks()}
                return request("project.create", tasks=members, **outer)
            case 1:
                return request("create_many", tasks=[self._new_task(), self._new_task()])
        return request("create", project=self._a_project(), **self._new_task())

    def _new_task(self):
        random = self._random
        fields = {
            "title": self._me.text(),
            "depends_on": self._some_tasks(),
            "priority": random.choice(list(Priority)),
            "timeout_minutes": 0.1,
            "max_retries": random.randrange(2),
            "review_required": random.random() < 0.4,
            "assign_to": self._an_actor(),
        }
        if "critic" in self._tables.actors and random.random() < 0.3:
            fields["reviewer"] = "critic"
        if random.random() < 0.1:
            fields["scheduled_at"] = self._world.loop.now() + timedelta(seconds=2)
        return fields

    def _move(self):
        random, me = self._random, self._me
        task = random.choice(list(self._tables.tasks.values()))
        allowed = allowed_commands(task.status, project=task.is_project, on_hold=bool(task.hold))
        moves = [verb for verb in _MANAGERS_MOVES if f"task.{verb}" in allowed]
        verb = random.choice([*moves, *_OTHER_MOVES])
        match verb:
            case "assign":
                fields = {"actor": self._an_actor()}
            case "release" | "retry" | "reopen":
                fields = {"keep_assignment": random.random() < 0.7}
            case "block" | "fail":
                fields = {"reason": me.text()}
            case "reject":
                fields = {"feedback": me.text()}
            case "note":
                fields = {"text": me.text()}
            case "depend":
                fields = {"depends_on": [random.choice(list(self._tables.tasks))]}
            case "undepend":
                fields = {"depends_on": task.depends_on[:1]}
            case "update":
                fields = {"project": self._a_project(), "priority": random.choice(list(Priority))}
            case _:
                fields = {}
        return me.request(verb, task.id, **fields)

    def _some_tasks(self):
        tasks = list(self._tables.tasks)
        return self._random.sample(tasks, min(len(tasks), self._random.choice((0, 0, 1, 2))))

    def _a_project(self):
        projects = [task.id for task in self._tables.tasks.values() if task.is_project]
        return self._random.choice([None, None, *projects])

    def _an_actor(self):
        return self._random.choice([None, None, WORKERS[0], *self._launchable * 2])

    def _remedy(self, task):
        request = self._me.request
        if task.dispatch and task.dispatch.alert:
            return self._follow_alert(task, task.dispatch.alert)
        if task.status is Status.CANCELLED:
            return request("reactivate", task.id)
        if task.status is Status.FAILED and task.retry_at is None:
            return request("retry", task.id, keep_assignment=True)
        if task.hold is not None:
            return request("unblock", task.id)
        if task.status is Status.IN_REVIEW and task.reviewer is None:
            is_checked = task.handover and task.handover.check
            return request("approve", task.id) if task.review_required or not is_checked else None
        if task.is_project and not task.progress.total:
            return request("create", project=task.id, title=self._me.text())
        by_session = task.dispatch and task.dispatch.find(task.session_id)
        left = task.status in WORKING and not (task.lease_seconds or by_session)
        return request("release", task.id) if left and task.overdue_reported else None

    def _follow_alert(self, task, alert):
        request = self._me.request
        match alert.kind, alert.command.split()[1:]:
            case AlertKind.PERMISSION, _:
                return request("permission.answer", task.id, allow=True)
            case AlertKind.DELIVERY_UNCERTAIN, _:
                return request("delivery.retry", task.id, resend=True)
            case (AlertKind.REVIEW, _) | (_, ["approve", _]):
                return request("approve", task.id)
            case _, ["assign", _, agent]:
                return request("assign", task.id, actor=agent)
            case _, ["release", *_]:
                return request("release", task.id, keep_assignment=True)
        return None  # Never `abandon`: every dispatcher is back, and must finish its work.


async def manage(world, workspace, launchable):
    async with Caller.connect(world, workspace, key_of("boss")) as me:
        manager = Manager(world, me, launchable)
        await manager.meddle()
        await manager.mend()


async def subscribe(world, workspace):
    async with (
        Caller.connect(world, workspace, key_of("boss")) as me,
        contextlib.aclosing(follow(me.link, 0)) as events,
    ):
        async for event in events:
            world.auditor.heard(workspace, event)


async def trespass(world, workspace, foreign_key):
    """Use a key that exists only in another workspace."""
    async with Caller.connect(world, workspace, foreign_key) as me:
        while world.faults.raging:
            await me.send("cancel", "T-1")
            await asyncio.sleep(3)
