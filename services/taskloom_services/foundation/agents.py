"""Reading the launchable agents of a workspace."""

from typing import Final

from msgspec.json import Decoder

from taskloom.agent import Agent
from taskloom_services.foundation.database import Database

_AGENTS: Final = "SELECT document FROM agents WHERE workspace = $1 ORDER BY name"

_read_agent: Final = Decoder(Agent).decode


async def read_agents(database: Database, workspace: str) -> dict[str, Agent]:
    agents = (_read_agent(row["document"]) for row in await database.fetch(_AGENTS, workspace))
    return {agent.name: agent for agent in agents}
