"""The promises. Each is checked at the step that could break it, from the log and the messages."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from taskloom import subjects
from taskloom.errors import Refusal
from taskloom.launch import LaunchState
from taskloom.lifecycle import HELD, WAITING, Status
from taskloom.wire import from_json
from tests.simulation.faults import Fault
from tests.simulation.promises import (
    IN_ORDER,
    NO_GAPS,
    ONCE,
    ONE_HOLDER,
    ONE_SESSION,
    PROGRESS,
    SEALED,
    Broken,
)

_TEXT = re.compile(r"<(\w+) \d+>")
_HOLDERS_EVENTS = ("task.started", "task.submitted")


@dataclass
class Logged:
    """A task as the events so far have it."""

    status: str = Status.PENDING
    assignee: str | None = None
    attempt: int = 0
    depends_on: list = field(default_factory=list)
    project: str | None = None


class Books:
    """What is known of one workspace."""

    def __init__(self):
        self.seq = self.heard = 0
        self.tasks = defaultdict(Logged)
        self.applied, self.refused = Counter(), set()
        self.requests, self.outcomes, self.granted = {}, {}, {}
        self.started, self.sessions, self.prompts = set(), set(), set()


class Auditor:
    def __init__(self, world):
        self._world = world
        self._books = defaultdict(Books)

    def _require(self, holds, promise, evidence):
        if not holds:
            self._world.fail(Broken(promise, evidence))

    def _tables(self, workspace):
        return self._world.postgres.workspaces[workspace]

    # At each commit

    def committed(self, tables):
        books = self._books[tables.name]
        events = tables.events[books.seq :]
        for event in events:
            data = event["data"]
            self._world.note(f"{tables.name} {_describe(event)}")
            books.seq += 1
            self._require(data["seq"] == books.seq, NO_GAPS, f"{data['seq']} is at {books.seq}.")
            self._check_event(tables, books, event)
        self._require(tables.header["seq"] == books.seq, NO_GAPS, "The log ends before its head.")
        for task in tables.tasks.values() if events else ():
            self._check_stored(tables, books, task)

    def _check_event(self, tables, books, event):
        kind, name, data = event["type"], event["subject"], event["data"]
        if kind == "launch.changed" and data["state"] == LaunchState.STARTING:
            if data["launch"] not in books.started and books.tasks[name].status in WAITING:
                self._check_start(tables, books, name)
            books.started.add(data["launch"])
        if not kind.startswith("task."):
            return
        task = books.tasks[name]
        if kind == "task.claimed":
            is_free = task.status == Status.PENDING and data["attempt"] == task.attempt + 1
            self._require(task.status not in HELD, ONE_HOLDER, f"{name} was held: {task}")
            self._check_start(tables, books, name)
            self._require(is_free, ONE_HOLDER, f"{name} was claimed from {task}.")
        if kind in _HOLDERS_EVENTS:
            self._require(data["actor"] == task.assignee, ONE_HOLDER, f"{kind} of {task}: {data}")
        text = data["title"] if kind == "task.created" else data.get("text", "")
        if _TEXT.fullmatch(text):
            books.applied[text] += 1
            self._require(books.applied[text] == 1, ONCE, f"{text} is in the log twice.")
            self._require(text not in books.refused, ONCE, f"{text} was refused, and applied.")
        vars(task).update({each: data[each] for each in vars(task) if each in data})
        for ripple, status in (("unblocked_tasks", "pending"), ("blocked_tasks", "blocked")):
            for each in data.get(ripple, ()):
                books.tasks[each].status = status

    def _check_start(self, tables, books, name):
        unmet = _unmet(tables, books, name)
        self._require(not unmet, IN_ORDER, f"{name} started before {unmet}.")

    def _check_stored(self, tables, books, task):
        logged = books.tasks[task.id]
        agrees = (task.status, task.attempt) == (logged.status, logged.attempt)
        self._require(agrees, NO_GAPS, f"{task.id} is {task.status}, and in the log {logged}.")
        if task.status in WAITING and task.hold is None:
            unmet = _unmet(tables, books, task.id)
            is_right = bool(unmet) == (task.status is Status.BLOCKED)
            self._require(is_right, IN_ORDER, f"{task.id} is {task.status}, and waits for {unmet}.")

    # At each message

    def published(self, subject, data):
        workspace, key = subject.split(".")[2:4]
        foreign = set(_TEXT.findall(data.decode())) - {workspace}
        self._require(not foreign, SEALED, f"{subject} carries a text of {foreign}.")
        books = self._books[workspace]
        for each in from_json(data if data.startswith(b"[") else b"[%b]" % data):
            if subject.startswith(subjects.COMMANDS):
                books.requests[key, each["id"]] = each
            elif subject.startswith(subjects.REPLIES) and (key, each["id"]) in books.requests:
                self._check_reply(self._tables(workspace), books, key, each)
            elif subject.startswith(subjects.EVENTS):
                self._check_is_logged(workspace, each)

    def _check_reply(self, tables, books, key, reply):
        command = key, reply["id"]
        request = books.requests[command]
        if key not in tables.keys and key != subjects.SYSTEM:
            code = reply.get("error", {}).get("code")
            self._require(code == "UNAUTHENTICATED", SEALED, f"A foreign key got {reply}.")
        if not self._is_final(reply):
            return
        first = books.outcomes.setdefault(command, reply)
        self._require(reply == first, ONCE, f"{request} got {first}, and then {reply}.")
        texts = set(_texts_in(request))
        if not reply["ok"]:
            books.refused |= texts
        wrong = sorted(text for text in texts if books.applied[text] != reply["ok"])
        self._require(not wrong, ONCE, f"The log disagrees on {wrong} with {reply}.")
        if reply["ok"]:
            self._require(reply["seq"] <= books.seq, ONCE, f"{request} is not committed.")
            self._check_claims(books, command, request, reply["result"])

    def _is_final(self, reply):
        if reply["ok"]:
            return not reply["result"].get("provisional")
        if reply["error"]["code"] == "INTERNAL":
            has_cause = self._world.faults.struck[Fault.REFUSED_COMMIT]
            self._require(has_cause, PROGRESS, f"With no refused commit: {reply}")
        return Refusal.from_wire(reply["error"]).leaves_receipt

    def _check_claims(self, books, command, request, result):
        if request["type"] in ("task.claim", "task.claim_next"):
            for task in result.get("tasks", [result.get("task")]):
                winner = books.granted.setdefault((task["id"], task["attempt"]), command)
                self._require(winner == command, ONE_HOLDER, f"Two won {task['id']}.")
        elif "attempt" in request:
            is_own = result["task"]["attempt"] == request["attempt"]
            self._require(is_own, ONE_HOLDER, f"{request} acted on a later attempt.")

    def _check_is_logged(self, workspace, event):
        seq = event["data"]["seq"]
        is_logged = self._tables(workspace).events[seq - 1 : seq] == [event]
        self._require(is_logged, NO_GAPS, f"This is not in the log: {event}")

    def heard(self, workspace, event):
        books, seq = self._books[workspace], event["data"]["seq"]
        books.heard += 1
        self._require(seq == books.heard, NO_GAPS, f"A subscriber got {seq} for {books.heard}.")
        self._check_is_logged(workspace, event)

    # On the dispatchers' machine

    def session_made(self, host):
        workspace = host.token.workspace
        books, task = self._books[workspace], self._tables(workspace).tasks[host.spec.task]
        self._require(host.launch not in books.sessions, ONE_SESSION, f"{host.launch} has two.")
        books.sessions.add(host.launch)
        hosts = (each for each in self._world.machine.hosts.values() if each.is_live)
        for other in hosts:
            if (other.spec.task, other.spec.review) == (task.id, host.spec.review):
                pair = [task.dispatch.find(each.launch) for each in (host, other)]
                given_up = any(launch and launch.abandoned for launch in pair)
                self._require(given_up, ONE_SESSION, f"{task.id} has the session {other.launch}.")

    def prompted(self, host, delivery):
        prompts, prompt = self._books[host.token.workspace].prompts, (host.launch, delivery)
        self._require(prompt not in prompts, ONE_SESSION, f"The prompt {prompt} was sent twice.")
        prompts.add(prompt)

    def handed_in(self, host, task):
        """With no prompt on its way, a session has the work of all that its task depends on."""
        launch = next(each for each in task["dispatch"]["launches"] if each["id"] == host.launch)
        merged = self._world.machine.merged.get(host.spec.worktree)
        if launch["deliveries"][-1]["state"] != "acknowledged" or merged is None:
            return
        for source in map(self._tables(host.token.workspace).tasks.get, task["depends_on"]):
            done_before = source.status is Status.COMPLETED and (
                source.completed_at < datetime.fromisoformat(task["updated_at"])
            )
            if done_before and source.handover:
                self._require(source.id in merged, IN_ORDER, f"{task['id']} lacks {source.id}.")

    # Once the faults have stopped

    def unfinished(self):
        for tables in self._world.postgres.workspaces.values():
            for left in _unfinished(tables, self._books[tables.name]):
                yield f"{tables.name}: {left}"
        yield from (f"the folder of {host.launch}" for host in self._world.machine.hosts.values())


def _describe(event):
    data = event["data"]
    facts = filter(None, map(data.get, ("status", "launch", "state", "due")))
    return f"{data['seq']} {event['type']} {event['subject']} by {data['actor']}: {' '.join(facts)}"


def _unfinished(tables, books):
    for task in tables.tasks.values():
        launches = [one for one in task.launches if one.state is not LaunchState.SETTLED]
        if task.status is not Status.COMPLETED or launches or tables.rows[task.id].needs_resolver:
            yield f"{task.id} is {task.status}, waits for {task.blocked_by}, and has {launches}"
    for agent in tables.registered.values():
        if agent.in_review or any(station.running for station in agent.stations.values()):
            yield f"the counts of {agent}"
    yield from (key for key in tables.keys.values() if key["task"] and not key["revoked_at"])
    if books.heard < books.seq:
        yield f"a subscriber has heard {books.heard} of {books.seq} events"


def _unmet(tables, books, name):
    met = {Status.COMPLETED}
    if from_json(tables.header["settings"]).get("dependency_until") == "settled":
        met.add(Status.CANCELLED)
    unmet = []
    while name is not None:
        task = books.tasks[name]
        unmet += [each for each in task.depends_on if books.tasks[each].status not in met]
        name = task.project
    return unmet


def _texts_in(request):
    for fields in (request, *request.get("tasks", ())):
        yield from (fields[name] for name in ("title", "text", "reason") if name in fields)
