"""The real decisions, with a dispatcher whose every step succeeds unless a test says otherwise."""

from taskloom.errors import Unauthenticated
from taskloom.launch import Step
from taskloom.tokens import hash_secret
from tests.rules.world import CALLERS, World

COMMIT = "c0" * 20
_SUCCESS = {
    Step.START: {"session": {"repository": "/repo", "worktree": "/tree", "branch": "taskloom/a"}},
    Step.DELIVER: {"accepted": True},
    Step.COMMIT: {"commit": COMMIT},
    Step.CHECK: {"passed": True},
}


class Shop(World):
    def caller(self, name):
        """A name, or a launch for its session's key."""
        if isinstance(name, str):
            return CALLERS[name]
        key = self.key_of(name)
        if key.revoked_at:
            raise Unauthenticated.bad_key()
        return key

    def key_of(self, launch):
        return self.ledger.keys.get(launch.key) or self.store.keys[launch.key]

    def register(self, agent, at="here", **terms):
        terms = {"runtime": "acp", "max_sessions": 10} | terms
        self.send("agent.register", by="runner", dispatcher=at, agent=agent, **terms)

    def add(self, task, agent="fixer", **fields):
        self.send("create", task, assign_to=agent, **fields)

    def agent(self, name="fixer"):
        return self.ledger.agents[name]

    def launch(self, task="a", index=-1):
        return self[task].launches[index]

    def alert(self, task="a"):
        """As the board has it."""
        return self.cards[task].trouble

    def about(self, launch, at="here"):
        return {"task": launch.task, "launch": launch.id, "dispatcher": at, "by": "runner"}

    def reserve(self, launch, step=None, at="here"):
        terms = {"step": step or launch.due, "secret_hash": hash_secret(launch.id)}
        return self.send("launch.reserve", **self.about(launch, at), **terms)

    def record(self, launch, fence, **outcome):
        self.send("launch.record", **self.about(launch), fence=fence, **outcome)

    def report(self, launch, **facts):
        self.send("launch.report", **self.about(launch), **facts)

    def step(self, launch, **outcome):
        """Take the step that is due, and tell whether it was granted."""
        fence = self.reserve(launch)["fence"]
        if fence is not None:
            self.record(launch, fence, **outcome or _SUCCESS.get(launch.due, {}))
        return fence is not None

    def work_off(self, *tasks):
        """Take every step that can be taken, and return them."""
        taken = []
        while True:
            due = [one for task in tasks or ["a"] for one in self[task].launches if one.due]
            launch = next(filter(self.step, due), None)
            if launch is None:
                return taken
            taken.append(launch.due)

    def working(self, task="a"):
        self.work_off(task)
        self.send("claim", task, by=self.launch(task))
        return self.launch(task)

    def submitted(self, task="a"):
        launch = self.working(task)
        self.send("submit", task, by=launch)
        assert self.step(self.launch(task, 0))
        return self.launch(task, 0)

    def rejected(self, task="a"):
        self.submitted(task)
        self.send("reject", task)
        return self.launch(task)

    def end_turn(self, launch):
        self.report(launch, received=launch.delivery.id, turn_ended="")
