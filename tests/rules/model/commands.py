"""Random commands, steered by the model so that most succeed and the rest nearly do."""

from datetime import timedelta

from tests.rules.model.rules import PRIORITIES

ANYONE = ("root", "boss", "lead", "ada", "ada-1", "ada-2", "lin", "pat", "eve")
WORKERS = ("ada", "ada-1", "lin", "pat", "lead")
ACTORS = ("ada", "lin", "pat", "lead")
UNTIL = (None, None, "completed", "settled")
LIKELY = {
    "pending": ("claim",) * 12 + ("assign", "block", "cancel"),
    "blocked": ("unblock", "assign", "claim") * 3 + ("block", "cancel"),
    "claimed": ("start",) * 4 + ("release", "block", "heartbeat", "cancel"),
    "in_progress": ("complete", "complete", "submit", "fail") * 2 + ("release", "heartbeat"),
    "in_review": ("approve", "approve", "reject", "reject", "heartbeat", "cancel"),
    "completed": ("reopen", "approve", "note"),
    "failed": ("retry", "note"),
    "cancelled": ("reactivate", "reactivate", "cancel"),
}
#: Work has to get finished for dependents and projects to move.
APPEAL = {"pending": 5, "claimed": 12, "in_progress": 12, "in_review": 12}
VERBS = sorted({verb for verbs in LIKELY.values() for verb in verbs})
BY_HOLDER = ("start", "complete", "submit", "fail", "release", "block", "heartbeat")


class Commands:
    """A command is a caller, a verb and its fields."""

    def __init__(self, model, random):
        self.model, self.random, self.pick = model, random, random.choice

    def create(self):
        fields = {"task": self._new_id(0), "title": "A task"} | self._content(0.3)
        fields |= self._some(0.25, kind="project") or self._some(0.3, kind="code")
        fields |= self._some(0.6, project=self._project())
        fields |= self._some(0.35, depends_on=self._dependencies(), until=self.pick(UNTIL))
        return self._usually(self.pick(WORKERS)), "create", fields

    def plan(self):
        tasks = [
            {
                "id": self._new_id(index + 1),
                "title": "A step",
                "depends_on": self._dependencies() if self._chance(0.3) else [],
                "depends_on_indices": self._indices(index),
                "until": self.pick(UNTIL),
            }
            for index in range(self.random.randint(1, 3))
        ]
        new = {"task": self._new_id(0), "title": "A plan", "parent": self._project()}
        new |= self._some(0.3, depends_on=self._dependencies())
        project = self._project() if self._chance(0.3) else None
        fields = {"project": project} if project else new
        return self._usually("lin"), "plan", fields | {"tasks": tasks}

    def move(self):
        items = list(self.model.tasks.values())
        [item] = self.random.choices(items, [self._appeal(each) for each in items])
        likely = LIKELY[self.model.tasks.status(item)]
        verb = self.pick(likely if self._chance(0.85) else VERBS)
        caller = self.pick(("boss", "lead", item.reviewer or "boss"))
        if verb == "claim":
            caller = item.assigned_to or self.pick(WORKERS)
        elif verb in BY_HOLDER and item.assignee:
            caller = {"s1": "ada-1", "s2": "ada-2"}.get(item.session_id, item.assignee)
        return self._usually(caller), verb, self._aimed_at(item) | self._arguments(verb)

    def edit(self):
        item = self.pick(list(self.model.tasks.values()))
        verb, fields = self.pick(
            [
                ("update", self._content(0.25)),
                ("update", {"project": self._project()}),
                ("depend", {"depends_on": self._dependencies(), "until": self.pick(UNTIL)}),
                ("depend", {"depends_on": list(item.edges), "until": self.pick(UNTIL)}),
                ("undepend", {"depends_on": list(item.edges)[:1] or self._dependencies()}),
            ]
        )
        caller = self.pick(("boss", "boss", item.created_by, item.assignee or "boss"))
        return self._usually(caller), verb, self._aimed_at(item) | fields

    def claim_next(self):
        fields = self._arguments("claim") | self._some(0.3, count=self.pick((2, 3)))
        fields |= self._some(0.3, project=self._project())
        fields |= self._some(0.15, kind="code") | self._some(0.15, tags=["x"])
        return self._usually(self.pick(WORKERS)), "claim_next", fields

    def move_and_claim(self):
        """Two commands: a project changes its parent, and a worker asks for work from there."""
        moved, target = self._project() or self._any_id(), self._project()
        return [
            ("boss", "update", {"task": moved, "project": target}),
            (self.pick(WORKERS), "claim_next", {"project": target}),
        ]

    def _appeal(self, item):
        if item.kind == "project":
            return 1
        return APPEAL.get(self.model.tasks.status(item), 2)

    def _arguments(self, verb):
        match verb:
            case "claim":
                return self._some(0.6, start=True) | self._some(0.5, lease_seconds=20)
            case "assign":
                return (
                    {"actor": self.pick((*ACTORS, None, "nobody"))}
                    | self._some(0.3, review_required=self._chance(0.5))
                    | self._some(0.3, reviewer=self.pick(ACTORS))
                )
            case "release" | "retry" | "reopen":
                return self._some(0.2, keep_assignment=True)
        word = {"block": "reason", "fail": "reason", "reject": "feedback", "note": "text"}.get(verb)
        return {word: "Because"} if word else {}

    def _content(self, chance):
        choices = {
            "priority": PRIORITIES,
            "tags": (["x"], ["x", "y"], ["y"]),
            "scheduled_at": (None, self.model.now, self.model.now + timedelta(seconds=30)),
            "timeout_minutes": (0.5, 2),
            "review_required": (True, False),
            "reviewer": (*ACTORS, None),
            "max_retries": (0, 1, 2),
        }
        return {name: self.pick(among) for name, among in choices.items() if self._chance(chance)}

    def _aimed_at(self, item):
        return (
            {"task": "unknown" if self._chance(0.02) else item.id}
            | self._some(0.2, expected_version=item.version - self._chance(0.25))
            | self._some(0.2, attempt=abs(item.attempt - self._chance(0.25)))
        )

    def _new_id(self, offset):
        return "t0" if self._chance(0.02) else f"t{len(self.model.tasks) + offset}"

    def _any_id(self):
        return self.pick([*self.model.tasks] * 10 + ["unknown"])

    def _dependencies(self):
        return sorted({self._any_id() for _ in range(self.pick((1, 1, 2)))})

    def _indices(self, index):
        if self._chance(0.1):
            return [self.random.randint(-1, 3)]
        return [each for each in range(index) if self._chance(0.5)]

    def _project(self):
        projects = [each.id for each in self.model.tasks.values() if each.kind == "project"]
        return self._any_id() if self._chance(0.05) else self.pick([*projects, None])

    def _usually(self, caller):
        return self.pick(ANYONE) if self._chance(0.15) else caller

    def _some(self, chance, **fields):
        return fields if self._chance(chance) else {}

    def _chance(self, chance):
        return self.random.random() < chance
