"""One workspace's committed rows, with a method for each statement that the services run."""

import re
from collections import defaultdict, namedtuple
from importlib.resources import files

from msgspec.json import decode

from taskloom.agent import Agent
from taskloom.lifecycle import WAITING, Status
from taskloom.wire import from_json, to_json
from taskloom_services.writer.decisions.missing import Pool
from tests.rules.store import downstream, read_record, ready
from tests.simulation.promises import NO_GAPS, ONCE, Broken

_SCHEMA = (files("taskloom_services.foundation") / "migrations/0001_core.sql").read_text()


def _row_of(table):
    body = re.search(rf"CREATE TABLE {table} \((.*?)\n\)", _SCHEMA, re.DOTALL)[1]
    return namedtuple(table, re.findall(r"^    ([a-z_]+) ", body, re.MULTILINE))


TaskRow, NoteRow, RunRow = map(_row_of, ("tasks", "notes", "event_runs"))


class Tables:
    def __init__(self, name):
        self.name = name
        self.header = {"settings": b"{}", "seq": 0, "next_number": 1, "highest_number": 0}
        self.rows, self.tasks = {}, {}
        """By id: each task's columns, and its document decoded."""
        self.dependents = defaultdict(set)
        self.keys, self.actors, self.agents = {}, {}, {}
        self.events, self.notes = [], []
        self.receipts = {}
        self.relayed = 0

    # The parts of a commit. What Postgres would refuse is a fault of the writer's.

    def save_workspace(self, _name, seq_before, seq, next_number, highest_number, _partition):
        if self.header["seq"] != seq_before:
            raise Broken(NO_GAPS, f"The log ends at {self.header['seq']}, not at {seq_before}.")
        self.header |= {"seq": seq, "next_number": next_number, "highest_number": highest_number}

    def save_tasks(self, rows):
        for row in map(TaskRow._make, rows):
            version = self.rows[row.id].version if row.id in self.rows else 0
            assert version == row.replaced_version, f"{row.id} changed behind the writer"
            self.rows[row.id], self.tasks[row.id] = row, read_record(row.document)

    save_new_tasks = save_tasks

    def save_new_edges(self, rows):
        for _, dependency, task in rows:
            assert task not in self.dependents[dependency], "an edge was added twice"
            self.dependents[dependency].add(task)

    def save_removed_edges(self, rows):
        for _, dependency, task in rows:
            self.dependents[dependency].remove(task)

    def save_events(self, rows):
        self.events += [event for row in rows for event in from_json(RunRow(*row).events)]

    def save_notes(self, rows):
        self.notes += map(NoteRow._make, rows)

    def save_receipts(self, names, digests, replies):
        if repeated := sorted(self.receipts.keys() & names):
            raise Broken(ONCE, f"These were decided again: {repeated}")
        self.receipts |= zip(names, zip(digests, replies, strict=True), strict=True)

    def add_key(self, key, actor, human, role, _hash, runtime, session, created_at, subject, task):
        assert key not in self.keys, "a key was added twice"
        self.actors.setdefault(actor, human)
        self.keys[key] = {
            "key": key,
            "actor": actor,
            "human": self.actors[actor],
            "role": role,
            "runtime": runtime,
            "session_id": session,
            "subject": subject,
            "task": task,
            "created_at": created_at,
            "revoked_at": None,
        }

    def revoke_key(self, key, time):
        self.keys[key] = self.keys[key] | {"revoked_at": time}

    def save_agent(self, name, document):
        self.actors.setdefault(name, False)
        self.agents[name] = document

    def save_settings(self, settings):
        self.header["settings"] = settings

    # Reading

    def load_workspace(self):
        actors = [(name, human, None) for name, human in self.actors.items()]
        admins = [name for name, key in self.keys.items() if key["role"] == "admin"]
        until = max(filter(None, (task.scheduled_at for task in self.tasks.values())), default=None)
        found = {"actors": actors, "admin_keys": admins, "scheduled_until": until}
        return [{"name": self.name, **found, **self.header}]

    def load_keys(self, names):
        return [self.keys[name] for name in sorted(names) if name in self.keys]

    def load_agents(self):
        return [{"document": self.agents[name]} for name in sorted(self.agents)]

    def load_tasks(self, ids):
        members = self._members()
        return [
            {
                "document": self.rows[each].document,
                "dependents": sorted(self.dependents[each]),
                "members": sorted(members[each]),
            }
            for each in sorted(ids)
            if each in self.rows
        ]

    def find_downstream(self, ids):
        return [{"ids": sorted(downstream(ids, self.dependents, self._members(), self.tasks))}]

    def find_ready(self, now, actor, project, kind, tags, priority, number, limit):
        found = ready(self.tasks, now, Pool(actor, project, kind, tags), (priority, number))[:limit]
        return [{"priority": rank[0], "number": rank[1], "id": task} for rank, task in found]

    def find_assignments(self, actor):
        return [
            {"id": task.id}
            for task in self.tasks.values()
            if (task.status in WAITING and task.assigned_to == actor)
            or (task.status is Status.IN_REVIEW and task.reviewer == actor)
        ]

    def list_launches(self, dispatcher, agents, free_slots, reviews_only):
        rows = sorted(self.rows.values(), key=lambda row: (row.priority, row.number))
        found = [row for row in rows if dispatcher in (row.dispatchers or ())]
        for agent, slots, only_reviews in zip(agents, free_slots, reviews_only, strict=True):
            found += [
                row
                for row in rows
                if row.launch_for == agent and (row.status == Status.IN_REVIEW or not only_reviews)
            ][:slots]
        return [{"dispatch": to_json(self.tasks[row.id].dispatch)} for row in found]

    def event_runs(self, after, limit):
        return [{"events": to_json(self.events[after : after + limit])}]

    @property
    def registered(self):
        return {name: decode(document, type=Agent) for name, document in self.agents.items()}

    def _members(self):
        members = defaultdict(set)
        for row in self.rows.values():
            members[row.project].add(row.id)
        return members
