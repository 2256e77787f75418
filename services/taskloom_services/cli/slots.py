"""Telling apart the agents that share one MCP config entry.

A slot is an actor, such as `claude-2`. It belongs to the process that has locked its file, and the
system frees it however that process ends.
"""

import asyncio
import contextlib
import itertools
from pathlib import Path

from taskloom.connection import Connection, home
from taskloom.lifecycle import Role
from taskloom.link import Json
from taskloom_services.cli.agent_keys import AgentKeys
from taskloom_services.cli.gateway import Gateway
from taskloom_services.foundation.files import try_lock
from taskloom_services.local.files import private_folder


class Slots:
    def __init__(self, role: Role) -> None:
        self._role = role
        self._lock = contextlib.ExitStack()
        self._own: Path | None = None
        self._issued_by: str | None = None

    def occupy(self, admin: Connection, client: str) -> Connection:
        """Keep the slot that this process has, or lock the first free one, and connect as it."""
        self._admin = Gateway(admin)
        keys = AgentKeys(self._admin)
        self._folder = home() / "workspaces" / self._admin.token.workspace / "slots"
        if self._own is None or self._own.parent != self._folder or not self._own.exists():
            private_folder(self._folder)
            self._lock.close()
            slots = (self._folder / f"{client}-{number}" for number in itertools.count(1))
            self._own = next(slot for slot in slots if self._suits(slot, keys) and self._take(slot))
            self._issued_by = None
        # Not at each reconnection, or revoking the key would only get this process another.
        if self._issued_by != admin.token:
            self._token = keys.token(self._own.name, self._role).text
            self._issued_by = admin.token
        return admin._replace(token=self._token)

    def departed(self) -> list[str]:
        names = []
        for slot in sorted(self._folder.iterdir()):
            with try_lock(slot, shared=True) as is_free:
                names += [slot.name] * is_free
        return names

    async def release(self, holder: str, release: Json) -> None:
        if holder in self.departed():
            await asyncio.to_thread(self._release, holder, release)

    def _release(self, holder: str, release: Json) -> None:
        # Locked meanwhile, so that no process can start as the holder and count on its claim.
        with try_lock(self._folder / holder, shared=True) as is_free:
            if is_free:
                keys = AgentKeys(self._admin)
                token = keys.token(holder, min(keys.roles(holder), default=Role.WORKER))
                as_holder = Gateway(self._admin.connection._replace(token=token.text))
                as_holder.command("task.release", **release)

    def _suits(self, slot: Path, keys: AgentKeys) -> bool:
        """A slot keeps its role, or a reviewer could start as the worker whom it is to review.

        An actor that has keys and no file is somebody else, who may be at work elsewhere.
        """
        roles = keys.roles(slot.name)
        return not roles or (roles == {self._role} and slot.exists())

    def _take(self, slot: Path) -> bool:
        is_ours = self._lock.enter_context(try_lock(slot))
        if not is_ours:
            self._lock.close()
        return is_ours
