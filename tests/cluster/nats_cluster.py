"""An operator's own NATS, on loopback: a cluster of three nodes."""

import asyncio
import contextlib
import dataclasses
import json
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final, Self

import nats.errors

from taskloom_services.foundation.streams import COMMANDS
from taskloom_services.local import checks
from taskloom_services.local.child import Child
from taskloom_services.local.nats import CONFIG_FILE, Nats
from taskloom_services.local.ports import LOOPBACK
from taskloom_services.local.settings import LocalSettings
from taskloom_services.local.waiting import NotWorking
from tests.support import eventually
from tests.support.ports import free_ports
from tests.support.waiting import START_SECONDS

NODES: Final = ("nats-1", "nats-2", "nats-3")

_CLUSTER_CONFIG: Final = """
server_name: {name}
ping_interval: "2s"
cluster: {{name: taskloom, listen: "{address}", routes: {routes}, ping_interval: "2s"}}
"""


@dataclasses.dataclass(frozen=True)
class NatsCluster:
    nodes: dict[str, Nats]
    children: dict[str, Child]

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, folder: Path) -> AsyncIterator[Self]:
        cluster = cls({}, {})
        ports = iter(free_ports(2 * len(NODES)))
        addresses = {name: f"{LOOPBACK}:{next(ports)}" for name in NODES}
        routes = json.dumps([f"nats-route://{address}" for address in addresses.values()])
        for name, address in addresses.items():
            if cluster.nodes:  # They share the first one's credentials.
                shutil.copytree(folder / NODES[0], folder / name)
            node = await Nats.prepare(folder / name, next(ports), LocalSettings(), print)
            with (node.folder / CONFIG_FILE).open("a") as config:
                config.write(_CLUSTER_CONFIG.format(name=name, address=address, routes=routes))
            cluster.nodes[name] = node
            program = dataclasses.replace(node.server(), name=name)
            cluster.children[name] = Child(program, folder / "logs")
        try:
            for child in cluster.children.values():
                await child.start()
            yield cluster
        finally:
            await asyncio.gather(*(child.kill() for child in cluster.children.values()))

    @property
    def service_settings(self) -> dict[str, object]:
        each = [node.service_settings for node in self.nodes.values()]
        urls = {name: ",".join(s[name] for s in each) for name in ("nats_url", "nats_system_url")}
        return each[0] | urls | {"stream_replicas": len(NODES)}

    async def until_whole(self) -> None:
        """Every node holds a current copy of the commands, so any one can be lost."""

        async def whole() -> bool:
            group = await self._stream_group()
            current = [copy for copy in group.get("replicas", ()) if copy["current"]]
            return "leader" in group and len(current) == len(NODES) - 1

        await eventually(whole, START_SECONDS)

    async def make_stream_leader(self, node: str) -> None:
        async def leads() -> bool:
            if (await self._stream_group()).get("leader") == node:
                return True
            await self._ask(f"STREAM.LEADER.STEPDOWN.{COMMANDS}", placement={"preferred": node})
            return False

        await eventually(leads, START_SECONDS)

    async def make_meta_leader(self, node: str) -> None:
        async def leads() -> bool:
            status = await self._request("nats_system_url", "$SYS.REQ.SERVER.PING.JSZ", {})
            if status.get("data", {}).get("meta_cluster", {}).get("leader") == node:
                return True
            placement = {"placement": {"preferred": node}}
            await self._request("nats_system_url", "$JS.API.META.LEADER.STEPDOWN", placement)
            return False

        await eventually(leads, START_SECONDS)

    async def _stream_group(self) -> dict:
        return (await self._ask(f"STREAM.INFO.{COMMANDS}")).get("cluster", {})

    async def _ask(self, api: str, **fields: object) -> dict:
        return await self._request("nats_url", f"$JS.API.{api}", fields)

    async def _request(self, account: str, subject: str, fields: dict) -> dict:
        """Empty if nobody answers, as in an election."""
        try:
            async with checks.nats_connection(str(self.service_settings[account])) as connection:
                answer = await connection.request(subject, json.dumps(fields).encode(), timeout=0.5)
        except (nats.errors.Error, NotWorking):
            return {}
        return json.loads(answer.data)
