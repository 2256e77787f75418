"""A workspace of a test's own, and those who work in it."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from taskloom import Client


@dataclass
class Team:
    admin: Client
    token: str
    """The admin's."""
    nats_url: str
    env: dict[str, str]
    """Makes a `taskloom` subprocess act as the admin."""
    _clients: AsyncExitStack

    @property
    def workspace(self) -> str:
        return self.admin.workspace

    async def token_for(self, actor: str, role: str = "worker", **key_options: Any) -> str:
        return (await self.admin.create_key(actor, role, **key_options)).token

    async def join(self, actor: str, role: str = "worker", **key_options: Any) -> Client:
        token = await self.token_for(actor, role, **key_options)
        return await self._clients.enter_async_context(Client.connect(self.nats_url, token))
