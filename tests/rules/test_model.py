"""The decisions against the naive model, over random histories."""

from hypothesis import HealthCheck, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.rules import live_cards
from tests.rules.model.commands import Commands
from tests.rules.model.rules import Model, Refused
from tests.rules.world import CALLERS, KEYS, START, World

MOST_TASKS = 14
SAME_FIELDS = (
    *("version", "kind", "priority", "project", "tags", "scheduled_at", "created_by"),
    *("review_required", "reviewer", "approved_by", "hold", "hold_by", "assigned_to", "assignee"),
    *("attempt", "claimed_at", "overdue_at", "completed_at", "retry_count", "retry_at"),
)

randoms = st.randoms(use_true_random=True)
has_room = precondition(lambda self: len(self.model.tasks) < MOST_TASKS)


class Lifecycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World()
        humans = {key.actor for key in KEYS.values() if key.human}
        self.model = Model(humans, {key.actor for key in KEYS.values()} - humans, START)

    @initialize(random=randoms, until=st.sampled_from(["completed", "settled"]))
    def begin(self, random, until):
        self.world.send("workspace.configure", by="root", dependency_until=until)
        self.model.default_until = until
        while len(self.model.tasks) < MOST_TASKS // 2:
            self.create(random)

    @has_room
    @rule(random=randoms)
    def create(self, random):
        commands = Commands(self.model, random)
        self.send(*random.choice([commands.create, commands.create, commands.plan])())

    @rule(random=randoms)
    def work(self, random):
        commands = Commands(self.model, random)
        for _ in range(8):
            self.send(*random.choice([commands.move] * 6 + [commands.edit, commands.claim_next])())
            self.perhaps_end_the_batch(random)
        if random.random() < 0.5:
            self.let_the_resolver_catch_up_on_some(random)

    @rule(random=randoms)
    def rearrange_and_claim(self, random):
        commands = Commands(self.model, random)
        self.send(*commands.edit())
        self.perhaps_end_the_batch(random)
        for command in commands.move_and_claim():
            self.send(*command)

    @rule(random=randoms)
    def let_the_resolver_catch_up_on_some(self, random):
        for task in self.some_tasks(random):
            stored = self.world[task]
            self.prompt("reconcile", task, not stored.status_logged or stored.roll_up_is_due)

    @rule(random=randoms, seconds=st.sampled_from([5, 10, 20, 30, 120]))
    def let_time_pass(self, random, seconds):
        self.world.wait(seconds)
        self.model.now = self.world.now
        for task in self.some_tasks(random):
            wake_at = self.world[task].wake_at
            self.prompt("tick", task, wake_at is not None and wake_at <= self.world.now)

    @rule(random=randoms, times=st.integers(1, 3))
    def claim_and_fall_silent(self, random, times):
        for _ in range(times):
            self.send("lin", "claim_next", {"lease_seconds": 20})
            self.let_time_pass(random, 20)

    @rule()
    def restart(self):
        self.world.restart(down_for=60)
        self.model.now = self.model.up_since = self.world.now

    @invariant()
    def seq_has_no_gaps(self):
        seqs = [event["data"]["seq"] for event in self.world.events]
        assert seqs == list(range(1, self.world.ledger.seq + 1))

    @invariant()
    def events_keep_cards_right(self):
        cards = {}
        for event in self.world.events:
            live_cards.follow(cards, event)
        for task in self.world.tasks.values():
            if task.status not in ("completed", "cancelled"):
                live_cards.assert_right(cards[task.id], task)

    @invariant()
    def each_overrun_is_reported_once(self):
        logged = [(event["type"], event["subject"]) for event in self.world.events]
        for item in self.model.tasks.values():
            assert logged.count(("task.overdue", item.id)) == item.overruns

    def perhaps_end_the_batch(self, random):
        if random.random() < 0.3:
            random.choice([self.world.commit, self.world.evict])()

    def some_tasks(self, random):
        return [task for task in self.model.tasks if random.random() < 0.75]

    def prompt(self, verb, task, is_flagged):
        """The services see only flagged rows, so for the others the model must find no work."""
        if is_flagged:
            self.send("system", verb, {"task": task})
        else:
            self.model.apply(CALLERS["system"], verb, {"task": task})
            self.compare()

    def send(self, caller, verb, fields):
        note(f"{caller}: {verb} {fields}")
        name = "project.create" if verb == "plan" else verb
        before = self.model.tasks
        try:
            expected = self.model.apply(CALLERS[caller], verb, fields)
        except Refused as refused:
            codes = refused.args
        else:
            self.check_success(verb, self.world.send(name, by=caller, **fields), expected, before)
            return
        assert self.world.refusal(name, by=caller, **fields).code in codes

    def check_success(self, verb, result, expected, before):
        self.compare()
        if verb == "claim_next":
            assert [task["id"] for task in result["tasks"]] == expected
        if "unblocked_tasks" in result:
            assert set(result["unblocked_tasks"]) == self.model.tasks.unblocked_since(before)
        if "stuck_tasks" in result:
            assert set(result["stuck_tasks"]) == self.model.tasks.stuck_since(before)

    def compare(self):
        graph, tasks = self.model.tasks, self.world.tasks
        assert tasks.keys() == graph.keys()
        for item in graph.values():
            task, card = tasks[item.id], self.world.cards[item.id]
            for name in SAME_FIELDS:
                assert getattr(task, name) == getattr(item, name), (item.id, name)
            assert task.status == card.status == graph.status(item), item.id
            assert sorted(task.depends_on) == sorted(item.edges)
            assert set(task.until_settled) == {k for k, v in item.edges.items() if v == "settled"}
            assert sorted(task.blocked_by) == sorted(graph.blocked_by(item))
            assert task.is_stuck == bool(graph.stuck_on(item))
            assert card.project == item.project
            if item.stage == "waiting":
                assert set(card.stuck_on) == set(task.stuck_on) == graph.stuck_on(item)
            assert card.trouble == graph.attention(item), item.id


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(
    max_examples=80,
    stateful_step_count=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
