"""Starting the client processes, and pacing them so that the load lasts as long as the faults."""

import contextlib
import json
import sys

from taskloom_services.local.child import Child
from taskloom_services.local.program import Program
from tests.chaos.gauge import Gauge
from tests.chaos.steps import Stuck, until
from tests.support.environment import CHECKOUT, clean_environment

PROCESSES = 3


class Load:
    def __init__(self, folder, rig, offices, seed):
        self._folder, self._rig, self._offices, self._seed = folder, rig, offices, seed
        self.gauge = Gauge.create(folder / "gauge", PROCESSES)
        self._children = [self._child(number) for number in range(PROCESSES)]

    @contextlib.asynccontextmanager
    async def running(self):
        """Begins once every client is connected."""
        async with contextlib.AsyncExitStack() as started:
            for number, child in enumerate(self._children):
                await self._write_orders(number)
                await child.start()
                started.push_async_callback(child.stop)
            await until(lambda: all(child.log.recent for child in self._children))
            yield self

    async def until_answered(self, commands):
        await until(lambda: self.gauge.answered >= commands or self._ended())
        if ended := self._ended():
            raise await _failure(ended[0])

    async def finish(self):
        """Let each client end the stories that it has begun."""
        self.gauge.stop()
        for child in self._children:
            if not (await child.wait()).endswith("status 0"):
                raise await _failure(child)

    def _ended(self):
        return [child for child in self._children if child.pid is None]

    def _child(self, number):
        command = [sys.executable, "-m", "tests.chaos.clients", self._folder, str(number)]
        program = Program(f"clients-{number}", command, CHECKOUT, clean_environment())
        return Child(program, self._rig.stack.home / "logs")

    async def _write_orders(self, number):
        proxies, offices = self._rig.proxies, self._offices
        crews = [(office, "nats", proxies["nats"].url) for office in offices]
        crews.append((offices[number], "http", proxies["gateway"].url))
        orders = [
            {
                "workspace": office.workspace,
                "strangers": [other.workspace for other in offices if other is not office],
                "over": over,
                "url": url,
                "tokens": await office.hire(f"{over}{number}"),
                "seed": f"{self._seed} {number} {office.workspace} {over}",
            }
            for office, over, url in crews
        ]
        (self._folder / f"orders-{number}.json").write_text(json.dumps(orders))


async def _failure(child):
    return Stuck(f"{await child.wait()}:\n{child.last_words()}")
