"""The lifecycle, as plainly as it can be put. It imports nothing from the product."""

from dataclasses import replace
from datetime import timedelta

from tests.rules.model.graph import CLOSED, HELD, WORKING, Graph, Item

RANKS = ["viewer", "worker", "manager", "admin"]
PRIORITIES = ["critical", "high", "medium", "low"]
FOR_MANAGERS = ("assign", "cancel", "reopen", "reactivate", "undepend")
FOR_THE_SYSTEM = ("reconcile", "tick")
ON_PROJECTS = ("assign", "cancel", "reactivate", "update", "note", "depend", "undepend")
GUARDED_FIELDS = {"review_required", "reviewer", "max_retries", "project"}
#: The lifecycle gives no order to these when a plan has several faults.
PLAN_FAULTS = (
    *("TASK_EXISTS", "TASK_NOT_FOUND", "PROJECT_NOT_FOUND", "NOT_A_PROJECT", "INVALID_TRANSITION"),
    *("INVALID_DEPENDENCY_INDEX", "SELF_DEPENDENCY", "DEPENDENCY_CYCLE"),
)
BACKOFF = timedelta(seconds=5)


class Refused(Exception):
    """Carries every code that would be a right answer."""


def refuse_if(condition, *codes):
    if condition:
        raise Refused(*codes)


class Model:
    def __init__(self, humans, agents, now):
        self.tasks = Graph()
        self.humans, self.agents = humans, agents
        self.now = self.up_since = now
        self.default_until = "completed"

    def apply(self, caller, verb, fields):
        """Carry a command out, or raise Refused having changed nothing."""
        before, self.tasks, self.caller = self.tasks, self.tasks.copy(), caller
        try:
            result = self._dispatch(verb, dict(fields))
        except Refused as refused:
            self.tasks = before
            refuse_if(verb == "plan" and refused.args[0] in PLAN_FAULTS, *PLAN_FAULTS)
            raise
        for old in before.values():
            new = self.tasks[old.id]
            if before.status(old) == "blocked" and self.tasks.status(new) == "pending":
                new.assignee = new.assigned_to
            if _versioned(before, old) != _versioned(self.tasks, new):
                new.version += 1
        return result

    def _dispatch(self, verb, fields):
        refuse_if((verb in FOR_THE_SYSTEM) != (self.caller.role == "system"), "FORBIDDEN")
        refuse_if(self.caller.role == "viewer", "FORBIDDEN")
        for_managers = verb in FOR_MANAGERS or fields.get("keep_assignment")
        refuse_if(for_managers and not self.manages, "FORBIDDEN")
        if verb in ("create", "plan", "claim_next"):
            return getattr(self, verb)(**fields)
        item = self.tasks.get(fields.pop("task"))
        refuse_if(item is None, "TASK_NOT_FOUND")
        if verb in ("approve", "reject"):
            refuse_if(not self.manages and item.reviewer != self.caller.actor, "FORBIDDEN")
        refuse_if(fields.pop("expected_version", item.version) != item.version, "VERSION_CONFLICT")
        refuse_if(fields.pop("attempt", item.attempt) != item.attempt, "CLAIM_LOST")
        if item.kind == "project":
            refuse_if(verb not in ON_PROJECTS + FOR_THE_SYSTEM, "INVALID_TRANSITION")
        return getattr(self, verb)(item, **fields)

    @property
    def manages(self):
        return self.caller.role in RANKS[2:]

    def expect(self, item, *statuses):
        refuse_if(self.tasks.status(item) not in statuses, "INVALID_TRANSITION")

    def expect_holder(self, item, or_manager=False):
        if or_manager and self.manages:
            return
        refuse_if(item.stage not in HELD or item.assignee != self.caller.actor, "NOT_ASSIGNEE")
        refuse_if(item.session_id not in (None, self.caller.session_id), "WRONG_SESSION")

    def expect_impartial(self, item):
        refuse_if(item.assignee == self.caller.actor in self.agents, "SELF_REVIEW")

    def expect_editor(self, item):
        if item.stage in HELD:
            self.expect_holder(item, or_manager=True)
        else:
            refuse_if(not self.manages and item.created_by != self.caller.actor, "FORBIDDEN")

    def expect_actor(self, name):
        refuse_if(name not in (None, *self.humans, *self.agents), "ACTOR_NOT_FOUND")

    def expect_project(self, name):
        if name is not None:
            refuse_if(name not in self.tasks, "PROJECT_NOT_FOUND")
            refuse_if(self.tasks[name].kind != "project", "NOT_A_PROJECT")

    def join(self, item, project):
        self.expect_project(project)
        refuse_if(project and self.tasks[project].stage == "cancelled", "INVALID_TRANSITION")
        item.project = project
        refuse_if(self.tasks.has_cycle(), "DEPENDENCY_CYCLE")

    def link(self, item, depends_on, until):
        refuse_if(item.id in depends_on, "SELF_DEPENDENCY")
        refuse_if(any(each not in self.tasks for each in depends_on), "TASK_NOT_FOUND")
        for each in depends_on:
            loosens = (item.edges.get(each), until) == ("completed", "settled")
            refuse_if(loosens and not self.manages, "FORBIDDEN")
            item.edges[each] = until or item.edges.get(each, self.default_until)
        refuse_if(self.tasks.has_cycle(), "DEPENDENCY_CYCLE")

    def create(self, task, depends_on=(), until=None, project=None, **fields):
        refuse_if(task in self.tasks, "TASK_EXISTS")
        self.expect_actor(fields.get("reviewer"))
        refuse_if(fields.get("kind") == "project" and fields.get("scheduled_at"), "INVALID_COMMAND")
        self.tasks[task] = Item(task, self.caller.actor, **fields)
        self.link(self.tasks[task], depends_on, until)
        self.join(self.tasks[task], project)

    def plan(self, tasks, project=None, task=None, parent=None, **fields):
        if project is None:
            self.create(task, kind="project", project=parent, **fields)
        self.expect_project(project)
        for each in tasks:
            self.create(each["id"], title=each["title"], project=project or task)
        for each in tasks:
            indices = each["depends_on_indices"]
            refuse_if(any(i not in range(len(tasks)) for i in indices), "INVALID_DEPENDENCY_INDEX")
            named = [*each["depends_on"], *(tasks[i]["id"] for i in indices)]
            self.link(self.tasks[each["id"]], named, each["until"])

    def update(self, item, **fields):
        changes = {name: value for name, value in fields.items() if getattr(item, name) != value}
        refuse_if(GUARDED_FIELDS & set(changes) and not self.manages, "FORBIDDEN")
        self.expect_editor(item)
        if "project" in changes:
            self.join(item, changes["project"])
        refuse_if(item.kind == "project" and changes.get("scheduled_at"), "INVALID_COMMAND")
        vars(item).update(changes)
        if item.stage in WORKING and item.overdue_at > self.now:
            item.reported_overdue = False
        if "max_retries" in changes and item.stage == "failed":
            self.plan_retry(item)

    def depend(self, item, depends_on, until=None):
        self.expect_editor(item)
        unmet_before = self.unmet(item)
        self.link(item, depends_on, until)
        if self.unmet(item) - unmet_before:
            self.expect(item, "pending", "blocked", *WORKING)
            if item.stage in WORKING:
                self.end_claim(item)

    def unmet(self, item):
        return {each for each, until in item.edges.items() if not self.tasks.meets(each, until)}

    def undepend(self, item, depends_on):
        refuse_if(any(each not in self.tasks for each in depends_on), "TASK_NOT_FOUND")
        item.edges = {each: until for each, until in item.edges.items() if each not in depends_on}

    def note(self, item, text):
        pass

    def assign(self, item, actor, review_required=None, reviewer=None):
        self.expect(item, "pending", "blocked")
        self.expect_actor(actor)
        self.expect_actor(reviewer)
        free = [
            each
            for each in self.tasks.below(item)
            if each.stage == "waiting"
            and each.kind != "project"
            and (each.assigned_to is None if actor else each.assigned_to is not None)
        ]
        for each in free if item.kind == "project" else [item]:
            if each.assignee in (None, each.assigned_to):
                each.assignee = actor
            each.assigned_to = actor
            each.assignments += 1
            each.reviewer = reviewer or each.reviewer
            if review_required is not None:
                each.review_required = review_required
            elif actor in self.agents:
                each.review_required = True

    def is_early(self, item):
        return item.scheduled_at is not None and self.now < item.scheduled_at

    def claim(self, item, start=False, lease_seconds=None):
        refuse_if(item.stage in HELD, "TASK_ALREADY_CLAIMED")
        refuse_if(self.tasks.status(item) == "blocked", "TASK_BLOCKED")
        self.expect(item, "pending")
        refuse_if(self.is_early(item), "TASK_SCHEDULED")
        refuse_if(item.assigned_to not in (None, self.caller.actor), "NOT_ASSIGNEE")
        item.stage = "in_progress" if start or item.assigned_to else "claimed"
        item.assignee, item.session_id = self.caller.actor, self.caller.session_id
        item.claimed_at = item.timed_from = item.heard_at = self.now
        item.reported_overdue = False
        item.lease_seconds = lease_seconds
        item.attempt += 1

    def claim_next(self, count=1, project=None, kind=None, tags=(), **terms):
        self.expect_project(project)
        ready = [
            each
            for each in self.tasks.values()
            if self.tasks.status(each) == "pending"
            and each.kind != "project"
            and not self.is_early(each)
            and each.assigned_to in (None, self.caller.actor)
            and project in (None, *(above.id for above in self.tasks.projects_above(each)))
            and kind in (None, each.kind)
            and set(tags) <= set(each.tags)
        ]
        best = sorted(ready, key=lambda each: PRIORITIES.index(each.priority))[:count]
        for each in best:
            self.claim(each, **terms)
        return [each.id for each in best]

    def start(self, item):
        self.expect(item, "claimed")
        self.expect_holder(item)
        item.stage = "in_progress"

    def heartbeat(self, item):
        self.expect(item, *HELD)
        self.expect_holder(item)
        item.heard_at = self.now

    def end_claim(self, item):
        item.stage, item.claimed_at, item.silences = "waiting", None, 0

    def requeue(self, item, keep_assignment=False):
        item.assigned_to = item.assignee = item.assigned_to if keep_assignment else None
        item.claimed_at = item.completed_at = item.retry_at = item.approved_by = None
        item.stage = "waiting"

    def release(self, item, keep_assignment=False):
        self.expect(item, *WORKING)
        self.expect_holder(item, or_manager=True)
        self.requeue(item, keep_assignment)
        item.silences = 0

    def block(self, item, reason):
        refuse_if(item.hold, "INVALID_TRANSITION")
        self.expect(item, "pending", "blocked", *WORKING)
        self.expect_holder(item, or_manager=True)
        item.hold, item.hold_by = reason, self.caller.actor
        self.end_claim(item)

    def unblock(self, item):
        self.expect(item, "blocked")
        refuse_if(item.hold is None, "TASK_BLOCKED")
        refuse_if(not self.manages and item.hold_by != self.caller.actor, "FORBIDDEN")
        item.hold, item.hold_by, item.assignee = None, None, item.assigned_to

    def submit(self, item):
        self.expect(item, "in_progress")
        self.expect_holder(item)
        item.stage, item.silences = "in_review", 0

    def complete(self, item):
        self.submit(item)
        if not item.review_required:
            item.stage, item.completed_at = "completed", self.now

    def reject(self, item, feedback):
        self.expect(item, "in_review")
        self.expect_impartial(item)
        item.stage, item.review_required = "in_progress", True
        item.timed_from = item.heard_at = self.now
        item.reported_overdue = False

    def approve(self, item):
        self.expect(item, "completed" if item.approved_by else "in_review")
        self.expect_impartial(item)
        if item.stage == "in_review":
            item.stage, item.completed_at = "completed", self.now
            item.approved_by = self.caller.actor

    def fail(self, item, reason):
        self.expect(item, "in_progress")
        self.expect_holder(item, or_manager=True)
        self.end_in_failure(item)

    def end_in_failure(self, item):
        item.stage, item.completed_at, item.silences = "failed", self.now, 0
        self.plan_retry(item)

    def plan_retry(self, item):
        abandoned = any(each.stage == "cancelled" for each in self.tasks.projects_above(item))
        if abandoned or item.retry_count >= item.max_retries:
            item.retry_at = None
        elif item.retry_at is None:
            item.retry_at = self.now + BACKOFF * 2**item.retry_count

    def cancel(self, item):
        if item.stage == "cancelled":
            return
        self.expect(item, "pending", "blocked", *HELD)
        for each in (item, *self.tasks.below(item)):
            each.retry_at = None
            if each.stage not in CLOSED:
                each.stage, each.hold, each.hold_by, each.silences = "cancelled", None, None, 0

    def retry(self, item, keep_assignment=False):
        self.expect(item, "failed")
        self.requeue(item, keep_assignment)
        item.retry_count += 1

    def reopen(self, item, keep_assignment=False):
        self.expect(item, "completed")
        self.requeue(item, keep_assignment)

    def reactivate(self, item):
        self.expect(item, "cancelled")
        self.requeue(item)

    def reconcile(self, item):
        if item.kind != "project" or item.stage == "cancelled":
            return
        if not self.tasks.is_finished(item):
            item.stage, item.completed_at = "waiting", None
        elif item.stage != "completed":
            item.stage, item.completed_at = "completed", self.now

    def tick(self, item):
        if item.retry_at is not None and item.retry_at <= self.now:
            self.retry(item, keep_assignment=True)
        is_overdue = item.overdue_at is not None and item.overdue_at <= self.now
        if is_overdue and not item.reported_overdue:
            item.reported_overdue, item.overruns = True, item.overruns + 1
        if item.stage in WORKING and item.lease_seconds is not None:
            silence = self.now - max(item.heard_at, self.up_since)
            if silence.total_seconds() >= item.lease_seconds:
                self.expire(item)

    def expire(self, item):
        item.silences += 1
        if item.silences == 3:
            self.end_in_failure(item)
        else:
            self.requeue(item, keep_assignment=True)


def _versioned(tasks, item):
    return tasks.status(item), replace(item, heard_at=0, reported_overdue=False, overruns=0)
