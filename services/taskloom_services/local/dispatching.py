"""The dispatcher of `taskloom up --dispatch`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Final, Self

from taskloom.connection import configured_workspace
from taskloom.subjects import FIRST_WORKSPACE
from taskloom_services.dispatcher.equipment import equip
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.checks import postgres_connection
from taskloom_services.local.child import Child
from taskloom_services.local.family import Family
from taskloom_services.local.readiness import STEP_SECONDS
from taskloom_services.local.services import service_program
from taskloom_services.local.waiting import NotWorking, until_working

_WORKSPACE: Final = "SELECT true FROM workspaces WHERE name = $1"


@dataclass(frozen=True)
class Dispatching:
    config: Path
    workspace: str
    agents: list[str]

    @classmethod
    async def check(cls, config: Path) -> Self:
        """Before anything is started, so that a wrong profile is named at once."""
        agents = list(await equip(config))
        return cls(config, configured_workspace(config) or FIRST_WORKSPACE, agents)

    async def start(self, family: Family, settings: Settings) -> Child:
        """Returns once its agents are registered. As the last to start, it is the first to stop."""
        async with postgres_connection(settings.dsn) as connection:
            if not await connection.fetchval(_WORKSPACE, self.workspace):
                raise SetupError(
                    f"{self.config} names the workspace {self.workspace}, which this server does "
                    "not have. Run `taskloom up --detach`, `taskloom init`, `taskloom dispatch`."
                )
        chosen = {
            "nats_url": ",".join(settings.nats_servers),
            "port": settings.port,
            "dispatch_config": self.config,
            "monitor_port": "",  # An inherited one is the gateway's.
        }
        since = datetime.now(UTC)
        await family.start([service_program("dispatcher", ["dispatcher"], settings.home, chosen)])
        child = family.children[-1]
        try:
            await until_working(partial(self._registered, child, settings, since), STEP_SECONDS)
        except NotWorking as error:
            raise SetupError(f"The dispatcher did not start.\n{child.last_words()}") from error
        return child

    async def _registered(self, child: Child, settings: Settings, since: datetime) -> None:
        if child.pid is None:
            raise SetupError(f"The {await child.wait()}.\n{child.last_words()}")
        async with postgres_connection(settings.dsn) as connection:
            agents = await read_agents(connection, self.workspace)
        for name in self.agents:
            stations = agents[name].stations.values() if name in agents else ()
            if not any(station.seen_at >= since for station in stations):
                raise NotWorking(f"{name} is not registered.")
