"""One run: start everything, strike it round after round, let it finish, and record the outcome."""

import asyncio
import contextlib
import json
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import psutil

from taskloom import Client
from taskloom_services.foundation.concurrency import jobs, together
from taskloom_services.local.child import Child
from taskloom_services.local.program import Program
from tests.chaos.agents import Agent
from tests.chaos.callers import link_to
from tests.chaos.disk import Disk
from tests.chaos.faults import FAULTS, FILL_DISK, deal
from tests.chaos.gauge import Gauge
from tests.chaos.office import Office
from tests.chaos.record import open_journal, open_part
from tests.chaos.rig import Rig
from tests.chaos.subscribers import Subscriber
from tests.support import eventually
from tests.support.environment import clean_environment

#: Each partition gets some of these.
WORKSPACES = ("north", "south", "east", "west")
CLIENT_PROCESSES = 3
#: However long a fault lasts, the next one finds at least this many commands still to be sent.
LEAST_LOAD = 500
#: A session costs as much as some thousand commands.
ROUNDS_PER_SESSION = 2

_ROOT = Path(__file__).parents[2]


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


class Stuck(Exception):
    pass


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
        self._random = Random(options.seed)
        self._gauge = Gauge.create(folder / "gauge", CLIENT_PROCESSES)
        self._agent = Agent(folder, WORKSPACES[0])
        self._subscribers = []

    async def play(self):
        async with contextlib.AsyncExitStack() as self._opened, jobs() as group:
            async with self._step("the start"):
                self._offices = await asyncio.gather(*map(self._open_office, WORKSPACES))
                following = [group.create_task(each) for each in self._subscriptions()]
                *clients, _ = await asyncio.gather(
                    *map(self._start_clients, range(CLIENT_PROCESSES)), self._start_dispatcher()
                )
            running = [group.create_task(self._until_done(each)) for each in clients]
            await self._strike_all()
            self._gauge.stop()
            async with self._step("the clients' last stories"):
                await asyncio.wait(running)
            await self._record()
            for each in following:
                each.cancel()

    async def _strike_all(self):
        options, gauge = self._options, self._gauge
        kinds = list(options.kinds)
        if FILL_DISK in kinds and not self._rig.disk.can_fill:
            kinds.remove(FILL_DISK)
            self._outcome.not_done.append(f"{FILL_DISK}, since mounting a tmpfs is not permitted")
        rounds = deal(kinds, options.faults, self._random)
        for number, faults in enumerate(rounds):
            done = gauge.answered
            load = max(options.commands * (number + 1) // len(rounds) - done, LEAST_LOAD)
            gauge.allow(done + load)
            async with self._step(f"the load before round {number}"):
                if number % ROUNDS_PER_SESSION == 0:
                    await self._offices[0].order_a_session()
                await self._until_answered(done + load * self._random.uniform(0.1, 0.7))
            await self._strike(number, faults)
        gauge.allow(options.commands)
        async with self._step("the load after the last round"):
            await self._until_answered(options.commands)

    async def _strike(self, number, faults):
        names = ", ".join(faults)
        self._note(f"round {number} at {self._gauge.answered} commands: {names}")
        async with self._step(f"round {number} ({names})"):
            await together(
                *(FAULTS[each].strike(self._rig, Random(self._random.random())) for each in faults)
            )
            self._outcome.faults.update(faults)
            mended = time.monotonic()
            await together(*(office.probe() for office in self._offices))
        self._outcome.recoveries.append((time.monotonic() - mended, names))
        self._note(f"answers again after {time.monotonic() - mended:.1f} s")

    async def _record(self):
        offices, database_url = self._offices, self._rig.stack.database_url
        try:
            async with self._step("finishing the work"):
                await together(*(office.finish_the_work() for office in offices))
        except Stuck as stuck:  # The record will show which tasks are left.
            self._outcome.mishaps.append(str(stuck))
        for office in offices:
            async with self._step(f"recording {office.workspace}"):
                await office.record_boards(database_url)
                await office.record_state()
                keys = (await office.loom.query("key.list"))["keys"]
                office.add("sessions", self._agent.sessions(keys) if office is offices[0] else [])
        self._outcome.recorded = True
        async with self._step("the subscribers' last events"):
            for office, subscriber in self._subscribers:
                head = await office.head()
                await self._until(lambda: subscriber.seq >= head)  # noqa: B023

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
        await eventually(self._offices[0].loom.list_agents, self._options.patience)

    async def _start_clients(self, number):
        proxies = self._rig.proxies
        crews = [(office, "nats", proxies["nats"].url) for office in self._offices]
        crews.append((self._offices[number], "http", proxies["gateway"].url))
        orders = [
            {
                "workspace": office.workspace,
                "strangers": [each for each in WORKSPACES if each != office.workspace],
                "over": over,
                "url": url,
                "tokens": await office.hire(f"{over}{number}"),
                "seed": f"{self._options.seed} {number} {office.workspace} {over}",
            }
            for office, over, url in crews
        ]
        (self._folder / f"orders-{number}.json").write_text(json.dumps(orders))
        command = [sys.executable, "-m", "tests.chaos.clients", self._folder, str(number)]
        program = Program(f"clients-{number}", command, _ROOT, clean_environment())
        child = Child(program, self._rig.stack.home / "logs")
        await child.start()
        self._opened.push_async_callback(child.stop)
        await self._until(lambda: child.log.recent)
        return child

    async def _until_done(self, child):
        ending = await child.wait()
        if not (self._gauge.stopped and ending.endswith("status 0")):
            raise Stuck(f"{ending}:\n{child.last_words()}")

    async def _until_answered(self, commands):
        await self._until(lambda: self._gauge.answered >= commands)

    async def _until(self, condition):
        await eventually(condition, float("inf"))  # The step that it is part of has a limit.

    @contextlib.asynccontextmanager
    async def _step(self, name):
        self._note(name)
        try:
            async with asyncio.timeout(self._options.patience):
                yield
        except TimeoutError:
            raise Stuck(f"Stuck for {self._options.patience:g} s in {name}.") from None

    def _note(self, text):
        with (self._folder / "timeline.log").open("a") as timeline:
            print(time.strftime("%H:%M:%S", time.gmtime()), text, file=timeline)


def _end_leftovers(folder):
    """Whatever still runs in the run's folder was started by it."""
    for process in psutil.process_iter(["cwd", "cmdline"]):
        if process.info["cwd"] and Path(process.info["cwd"]).is_relative_to(folder):
            yield " ".join(process.info["cmdline"])
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
