"""One run: a storm of faults, and then a calm in which all the work has to get done."""

import asyncio
import contextlib
import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path
from random import Random
from unittest.mock import patch

import structlog

from taskloom.wire import to_json
from taskloom_services.clock import service as clock
from taskloom_services.resolver import service as resolver
from taskloom_services.writer import commit
from tests.simulation import agents, people, postgres, services
from tests.simulation.auditor import Auditor
from tests.simulation.callers import ROLES, WORKERS, key_of
from tests.simulation.faults import Fault, Faults
from tests.simulation.loop import START, VirtualLoop, virtual_surroundings
from tests.simulation.machine import Machine
from tests.simulation.network import Network
from tests.simulation.processes import Process, keep_running
from tests.simulation.promises import PROGRESS, Broken

STORM_SECONDS = 12
CALM_SECONDS = 180
#: Agents are launched in the first. In the second, a cancellation also meets a dependency.
WORKSPACES = {
    "default": {"retry_backoff_seconds": 0.1},
    "other": {"retry_backoff_seconds": 0.1, "dependency_until": "settled"},
}


class Failed(AssertionError):
    def __init__(self, world):
        self.cause = world.failure
        ending = "\n".join(world.trace[-15:])
        super().__init__(
            f"Seed {world.seed}: {type(self.cause).__name__}: {self.cause}\n\n"
            f"Its last steps:\n{ending}\n\n"
            f"Replay it: python -m tests.simulation --seed {world.seed} --trace"
        )


class World:
    def __init__(self, seed):
        self.seed, self.random, self.numbers = seed, Random(seed), itertools.count()
        self.trace, self.failure = [], None
        self.loop = VirtualLoop()
        self.faults = Faults(self.random, self.note)
        self.network, self.machine, self.auditor = Network(self), Machine(self), Auditor(self)
        self.postgres = postgres.Postgres(self, WORKSPACES)
        self._over = self.loop.create_future()

    def run(self):
        """Raise `Failed` at the first promise that is broken."""
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for stand_in in (
                virtual_surroundings(self.loop, self.random),
                self._watching_the_log(),
                patch.object(commit, "commit_statement", postgres.commit_statement),
                *self.machine.stand_ins(),
                *self.faults.tight_bounds,
            ):
                stack.enter_context(stand_in)
            self.loop.set_exception_handler(self._on_stray_error)
            with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
                runner.run(self._live())
        if self.failure:
            raise Failed(self) from self.failure
        return self

    def note(self, line):
        if not self._over.done():
            self.trace.append(f"{self.loop.time():9.4f} {line}")

    def fail(self, error):
        if not self._over.done():
            self.failure = error
            self._over.set_result(None)

    @contextlib.contextmanager
    def watching(self):
        """For a check that is made inside a service, which would recover from it."""
        try:
            yield
        except Exception as error:
            self.fail(error)
            raise

    async def _live(self):
        self._set_up()
        everybody = Process(self, "everybody", mortal=False)
        for name, main in self._programs().items():
            everybody.spawn(keep_running(self, name, main))
        await asyncio.sleep(0.1)  # For the dispatchers to register their agents.
        self.faults.raging = True
        for workspace, launchable in zip(WORKSPACES, (["fixer", "tester"], []), strict=True):
            everybody.spawn(people.manage(self, workspace, launchable))
            everybody.spawn(people.subscribe(self, workspace))
        everybody.spawn(people.trespass(self, "other", key_of("owner")))
        everybody.spawn(self._storm_and_calm())
        await self._over
        self.faults.raging = False

    def _set_up(self):
        for name, settings in WORKSPACES.items():
            tables = self.postgres.workspaces[name]
            tables.save_settings(to_json(settings))
            owner = {"owner": "admin"} if name == "default" else {}
            for actor, role in (ROLES | owner).items():
                unbound = dict.fromkeys(("runtime", "session", "subject", "task"))
                tables.add_key(
                    key_of(actor), actor, role == "admin", role, "", created_at=START, **unbound
                )

    def _programs(self):
        return {
            **{f"writer {number}": partial(services.write, self) for number in (1, 2)},
            "reader": partial(services.read, self),
            "clock": lambda: clock.run(services.Runtime(self, "clock")),
            "resolver": lambda: resolver.run(services.Runtime(self, "resolver")),
            **{
                name: partial(services.dispatch, self, "default", name)
                for name in ("dispatcher-1", "dispatcher-2")[: self.random.randint(1, 2)]
            },
            **{
                f"{worker} of {workspace}": partial(agents.labour, self, workspace, worker)
                for workspace in WORKSPACES
                for worker in WORKERS
            },
        }

    async def _storm_and_calm(self):
        for _ in range(STORM_SECONDS):
            await asyncio.sleep(1)
            if self.faults.strikes(Fault.SLEEP, "forward"):
                self.loop.slept += self.random.choice((10, 15 * 60, 3 * 60 * 60))
        self.faults.raging = False
        self.note("the faults stop")
        for _ in range(CALM_SECONDS):
            await asyncio.sleep(1)
            if not any(self.auditor.unfinished()):
                self.note("all is done")
                self._over.set_result(None)
                return
        raise Broken(PROGRESS, "\n".join(["Left:", *self.auditor.unfinished()]))

    @contextlib.contextmanager
    def _watching_the_log(self):
        """Services log a bug and go on, so an exception that they did not foresee fails the run."""

        def watch(_logger, _level, entry):
            error = sys.exception() if entry.get("exc_info") else None
            if error and not isinstance(error, postgres.RefusedCommit):
                self.fail(error)
            raise structlog.DropEvent

        before = structlog.get_config()
        structlog.configure(processors=[watch], cache_logger_on_first_use=False)
        try:
            yield
        finally:
            structlog.configure(**before)

    def _on_stray_error(self, _loop, context):
        # A task that was killed may leave its last error unread.
        if "handle" in context:
            self.fail(context["exception"])
