"""Committed rows in memory. Like Postgres, it knows nothing of the batch under way."""

import heapq
from collections import defaultdict

from msgspec.json import Decoder

from taskloom.commands import WorkspaceSettings
from taskloom.results import Actor
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.ledger import Ledger, NewWorkspace
from taskloom_services.writer.decisions.record import Record

read_record = Decoder(Record).decode


def copy_through_json(task):
    return read_record(task.document)


def lineage(task_id, tasks):
    while task_id is not None:
        yield task_id
        task_id = tasks[task_id].project if task_id in tasks else None


def downstream(ids, dependents, members, tasks):
    reached, stack = set(), [(each, True) for each in ids]
    while stack:
        task_id, held = step = stack.pop()
        if step not in reached:
            reached.add(step)
            stack += [(each, True) for each in dependents[task_id]]
            stack += [(each, True) for each in (members[task_id] if held else ())]
            stack += [(each, False) for each in lineage(task_id, tasks)]
    return {task_id for task_id, _ in reached}


def ready(tasks, now, pool, after):
    return sorted(
        (task.rank, task.id)
        for task in tasks.values()
        if task.is_ready(now)
        and task.rank > after
        and task.assigned_to in (None, pool.actor)
        and pool.project in (None, *lineage(task.project, tasks))
        and pool.kind in (None, task.kind)
        and set(pool.tags) <= set(task.tags)
    )


class MemoryStore:
    def __init__(self, workspace, keys):
        self.workspace = workspace
        self.workspaces = {workspace}
        self.keys = {key.key: key for key in keys}
        self.agents = {}
        self.rows = {}
        self.dependents, self.members = defaultdict(set), defaultdict(set)
        self.header = {"settings": WorkspaceSettings()}

    def new_ledger(self):
        actors = [Actor(key.actor, key.human) for key in self.keys.values()]
        actors += [Actor(name, False) for name in self.agents]
        until = max(filter(None, (task.scheduled_at for task in self.rows.values())), default=None)
        ledger = Ledger(self.workspace, actors=actors, scheduled_until=until, **self.header)
        ledger.keys = {name: key for name, key in self.keys.items() if key.role == "admin"}
        ledger.agents = dict(self.agents)
        return ledger

    def commit(self, ledger):
        for task_id, before in ledger.changes.tasks_before.items():
            assert before == self.rows.get(task_id), "the compare-and-swap would fail"
            task = self.rows[task_id] = copy_through_json(ledger.tasks[task_id])
            for links in self._links(before) if before else ():
                links.remove(task_id)
            for links in self._links(task):
                links.add(task_id)
        self.keys |= {name: key for name, key in ledger.keys.items() if key}
        self.agents = dict(ledger.agents)
        self.workspaces |= {
            each.name for each in ledger.changes.administration if isinstance(each, NewWorkspace)
        }
        header = ("settings", "seq", "next_number", "highest_number")
        self.header = {name: getattr(ledger, name) for name in header}
        ledger.committed()

    def load(self, ledger, need, now):
        match need:
            case missing.Tasks(ids):
                self._load_tasks(ledger, ids)
            case missing.Downstream(ids):
                self._load_tasks(ledger, downstream(ids, self.dependents, self.members, self.rows))
            case missing.ReadyTasks():
                self._load_ready(ledger, need, now)
            case missing.Keys(ids):
                ledger.keys |= {each: self.keys.get(each) for each in ids}
            case missing.Assignments(actor):
                ledger.assignments[actor] = [
                    task.id
                    for task in self.rows.values()
                    if actor in (task.assigned_to, task.reviewer)
                ]
                self._load_tasks(ledger, ledger.assignments[actor])
            case missing.WorkspaceName(name):
                ledger.other_workspaces[name] = name if name in self.workspaces else None

    def _links(self, task):
        return [self.members[task.project], *(self.dependents[each] for each in task.depends_on)]

    def _load_tasks(self, ledger, ids):
        for task_id in {above for each in ids for above in lineage(each, self.rows)}:
            if task_id not in ledger.tasks:
                row = self.rows.get(task_id)
                ledger.tasks[task_id] = row and row.draft()
                if self.dependents[task_id]:
                    ledger.dependents[task_id] |= self.dependents[task_id]
                if self.members[task_id]:
                    ledger.members[task_id] |= self.members[task_id]

    def _load_ready(self, ledger, need, now):
        pool, queue = need.pool, ledger.ready[need.pool]
        found = ready(self.rows, now, pool, need.after)[: need.limit]
        self._load_tasks(ledger, [task_id for _, task_id in found])
        for entry in found:
            queue.read_to = entry[0]
            heapq.heappush(queue.heap, entry)
        queue.exhausted = len(found) < need.limit
