"""One run: start everything, strike it round after round, let it finish, and record the outcome."""

import asyncio
import contextlib
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import psutil

from taskloom import Client
from taskloom_services.foundation.concurrency import jobs, together
from tests.chaos.agents import Agent
from tests.chaos.callers import link_to
from tests.chaos.disk import Disk
from tests.chaos.faults import FAULTS, FILL_DISK, deal
from tests.chaos.load import Load
from tests.chaos.office import Office
from tests.chaos.record import open_journal, open_part
from tests.chaos.rig import PARTITIONS, Rig
from tests.chaos.steps import Stuck, Timeline, until
from tests.chaos.subscribers import Subscriber
from tests.support.processes import running_in

WORKSPACES = ("north", "south", "harbor", "delta")
#: Each round allows the clients its share of the commands, and strikes when this much is answered.
STRIKE_WITHIN = (0.1, 0.7)
LEAST_SHARE = 500
#: A session costs as much as some thousand commands.
ROUNDS_PER_SESSION = 2


@dataclass(frozen=True)
class Options:
    seed: int
    faults: int
    commands: int
    kinds: list[str]
    bugs: list[str]
    patience: float
    """How long any one step may take before the run counts as stuck."""


@dataclass
class Outcome:
    faults: Counter = field(default_factory=Counter)
    not_done: list[str] = field(default_factory=list)
    recoveries: list[tuple[float, str]] = field(default_factory=list)
    """From the end of each round until every workspace had answered a command."""
    mishaps: list[str] = field(default_factory=list)
    """What went wrong that no record shows."""
    recorded: bool = False


async def run(folder, options, may_mount):
    outcome = Outcome()
    with Disk.open(folder / "disk", may_mount) as disk:
        async with Rig.open(folder / "home", disk, options.bugs) as rig:
            try:
                await _Run(folder, options, rig, outcome).play()
            except Stuck as stuck:
                outcome.mishaps.append(str(stuck))
        outcome.mishaps += rig.crashes
        outcome.mishaps += [f"A process was left: {each}" for each in _end_leftovers(folder)]
    return outcome


class _Run:
    def __init__(self, folder, options, rig, outcome):
        self._folder, self._options, self._rig, self._outcome = folder, options, rig, outcome
        self._timeline = Timeline(folder / "timeline.log", options.patience)
        self._step = self._timeline.step
        self._random = Random(options.seed)
        self._agent = Agent(folder, WORKSPACES[0])
        self._opened = contextlib.AsyncExitStack()
        self._offices, self._subscribers = [], []

    async def play(self):
        async with self._opened, jobs() as group:
            async with self._step("the start"):
                self._offices += await asyncio.gather(*map(self._open_office, WORKSPACES))
                assert await self._rig.partitions_in_use() == PARTITIONS, "Rename a workspace."
                following = [group.create_task(each) for each in self._subscriptions()]
                load = Load(self._folder, self._rig, self._offices, self._options.seed)
                await together(
                    self._opened.enter_async_context(load.running()), self._start_dispatcher()
                )
            await self._strike_all(load)
            async with self._step("the clients' last stories"):
                await load.finish()
            await self._finish_the_work()
            await self._record()
            for each in following:
                each.cancel()

    async def _strike_all(self, load):
        options, gauge = self._options, load.gauge
        kinds = list(options.kinds)
        if FILL_DISK in kinds and not self._rig.disk.can_fill:
            kinds.remove(FILL_DISK)
            self._outcome.not_done.append(f"{FILL_DISK}, since mounting a tmpfs is not permitted")
        rounds = deal(kinds, options.faults, self._random)
        for number, faults in enumerate(rounds):
            done = gauge.answered
            share = max(options.commands * (number + 1) // len(rounds) - done, LEAST_SHARE)
            gauge.allow(done + share)
            async with self._step(f"the load before round {number}, from {done} commands"):
                if number % ROUNDS_PER_SESSION == 0:
                    await self._offices[0].order_a_session()
                await load.until_answered(done + share * self._random.uniform(*STRIKE_WITHIN))
            await self._strike(number, faults)
        gauge.allow(options.commands)
        async with self._step("the load after the last round"):
            await load.until_answered(options.commands)

    async def _strike(self, number, faults):
        names = ", ".join(faults)
        async with self._step(f"round {number} ({names})"):
            await together(
                *(FAULTS[each].strike(self._rig, Random(self._random.random())) for each in faults)
            )
            self._outcome.faults.update(faults)
            mended = time.monotonic()
            await together(*(office.probe() for office in self._offices))
        self._outcome.recoveries.append((time.monotonic() - mended, names))

    async def _finish_the_work(self):
        try:
            async with self._step("finishing the work"):
                await together(*(office.finish_the_work() for office in self._offices))
        except Stuck as stuck:  # The record will show which tasks are left.
            self._outcome.mishaps.append(str(stuck))

    async def _record(self):
        for office in self._offices:
            async with self._step(f"rebuilding the board of {office.workspace}"):
                await office.record_boards(self._rig.stack.database_url)
            async with self._step(f"recording {office.workspace}"):
                await office.record_state()
                keys = (await office.loom.query("key.list"))["keys"]
                office.add("sessions", self._agent.sessions(office.workspace, keys))
        self._outcome.recorded = True
        async with self._step("the subscribers' last events"):
            heads = [(each, await office.head()) for office, each in self._subscribers]
            await until(lambda: all(subscriber.seq >= head for subscriber, head in heads))

    async def _open_office(self, workspace):
        stack = self._rig.stack
        async with Client.connect(stack.nats_url, stack.token) as first_admin:
            token = (await first_admin.create_workspace(workspace)).token
        link = await self._opened.enter_async_context(link_to(stack.nats_url, token))
        journal = self._opened.enter_context(open_journal(self._folder, workspace, "admin"))
        office = Office(self._folder, link, token, journal)
        await office.open()
        return office

    def _subscriptions(self):
        for office in self._offices:
            yield self._subscriber(office, "nats").over_nats(office.link)
        yield self._subscriber(office, "http").over_http(self._rig.stack.url, office.token)

    def _subscriber(self, office, name):
        file = self._opened.enter_context(open_part(self._folder, office.workspace, f"seen/{name}"))
        subscriber = Subscriber(file)
        self._subscribers.append((office, subscriber))
        return subscriber

    async def _start_dispatcher(self):
        await self._rig.start_dispatcher(self._agent.config)
        await until(self._offices[0].loom.list_agents)


def _end_leftovers(folder):
    """Whatever still runs in the run's folder was started by it."""
    for process in running_in(folder):
        yield " ".join(process.info["cmdline"])
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
