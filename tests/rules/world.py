"""The real decisions, driven as the writer drives them, with no server and no clock."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from taskloom.errors import Refusal
from taskloom.lifecycle import Role
from taskloom.messages import COMMANDS
from taskloom.results import Key
from taskloom.subjects import FIRST_WORKSPACE
from taskloom_services.projector.cards import fold, touched_tasks
from taskloom_services.projector.events import task_events
from taskloom_services.projector.history import Traffic
from taskloom_services.writer.decisions.decide import decide
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.reply import write_reply
from taskloom_services.writer.decisions.turn import Turn
from tests.rules.store import MemoryStore

START = datetime(2030, 1, 1, tzinfo=UTC)


def _key(name, role, *, actor=None, human=False, session=None):
    runtime = session and "process"
    return Key(name, actor or name, human, Role(role), runtime, session, START, None)


KEYS = {
    key.key: key
    for key in (
        _key("root", "admin", human=True),
        _key("boss", "manager", human=True),
        _key("lead", "manager"),
        _key("ada", "worker"),
        _key("ada-1", "worker", actor="ada", session="s1"),
        _key("ada-2", "worker", actor="ada", session="s2"),
        _key("lin", "worker"),
        _key("pat", "worker", human=True),
        _key("eve", "viewer"),
        _key("runner", "dispatcher"),
    )
}
CALLERS = KEYS | {"system": _key("system", "system")}

#: What each command cannot go without.
REQUIRED = {
    "create": {"title": "A task"},
    "assign": {"actor": "ada"},
    "block": {"reason": "Waiting for access"},
    "fail": {"reason": "It broke"},
    "reject": {"feedback": "Add a test"},
    "note": {"text": "A remark"},
}


class World:
    def __init__(self, workspace=FIRST_WORKSPACE):
        self.store = MemoryStore(workspace, KEYS.values())
        self.ledger = self.store.new_ledger()
        self.now = self.up_since = START
        self.events, self.notes, self.cards = [], [], {}
        # Of the latest command:
        self.emitted, self.loads = [], 0

    def send(self, verb, task=None, *, by="boss", **fields):
        """Decide a command in the open batch, and return the `result` that its caller reads."""
        raw = {"id": "1", "type": verb if "." in verb else f"task.{verb}"}
        raw |= REQUIRED.get(verb, {}) | fields | ({"task": task} if task else {})
        return self.apply(COMMANDS.parse(raw), by=by)

    def apply(self, command, *, by):
        self.emitted, self.loads = [], 0
        while True:
            turn = Turn(self.ledger, self.caller(by), self.now, self.up_since)
            try:
                reply = write_reply(command, turn, decide(turn, command))
            except Missing as lacking:
                self.loads += 1
                self.store.load(self.ledger, lacking.need, self.now)
            else:
                self._accept(turn)
                return json.loads(reply)["result"]

    def caller(self, name):
        return CALLERS[name]

    def refusal(self, verb, task=None, **fields):
        """Send a command that must be refused, leaving no trace."""
        before = self.snapshot()
        with pytest.raises(Refusal) as caught:
            self.send(verb, task, **fields)
        assert self.snapshot() == before
        return caught.value

    def plan(self, project, tasks, **fields):
        tasks = [{"title": "A task"} | each for each in tasks]
        return self.send("project.create", project, title="A plan", tasks=tasks, **fields)

    def finish(self, task):
        self.send("claim", task, by="ada", start=True)
        return self.send("complete", task, by="ada")

    def claim_next(self, by="ada", **fields):
        return [task["id"] for task in self.send("claim_next", by=by, **fields)["tasks"]]

    def reconcile(self, task):
        self.send("reconcile", task, by="system")

    def tick(self, task, after=0):
        self.wait(after)
        self.send("tick", task, by="system")

    def commit(self):
        self.store.commit(self.ledger)

    def evict(self):
        self.commit()
        self.ledger = self.store.new_ledger()

    def wait(self, seconds):
        """A batch has one `now`, so time passes only between batches."""
        self.commit()
        self.now += timedelta(seconds=seconds)

    def restart(self, down_for):
        self.wait(down_for)
        self.evict()
        self.up_since = self.now

    @property
    def tasks(self):
        """Every task as of the last command. Looking loads nothing into the cache."""
        return self.store.rows | {name: task for name, task in self.ledger.tasks.items() if task}

    def __getitem__(self, task_id):
        return self.tasks[task_id]

    @property
    def logged(self):
        """The latest command's events."""
        return [(event["type"], event["subject"]) for event in self.emitted]

    def snapshot(self):
        ledger, changes = self.ledger, self.ledger.changes
        tasks = {name: repr(task) for name, task in self.tasks.items()}
        written = len(changes.events), len(changes.notes), len(changes.administration)
        return tasks, written, ledger.seq, ledger.next_number

    def _accept(self, turn):
        changes = self.ledger.changes
        events, notes = len(changes.events), len(changes.notes)
        turn.accept()
        self.emitted = [json.loads(event.body) for event in changes.events[events:]]
        self.events += self.emitted
        self.notes += changes.notes[notes:]
        about_tasks = task_events([json.dumps(self.emitted).encode()])
        cards = {name: self.cards.get(name) for name in touched_tasks(about_tasks)}
        fold(cards, about_tasks, Traffic())
        self.cards |= cards
