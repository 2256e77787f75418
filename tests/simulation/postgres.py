"""Postgres, as far as the services use it: statements that are slow, cut off or refused."""

import asyncio
import contextlib
import functools
from datetime import timedelta

import asyncpg

from taskloom_services.foundation import agents
from taskloom_services.foundation.database import sql
from taskloom_services.writer import receipts
from taskloom_services.writer.fence import SILENCE_SECONDS, STANDBY_SECONDS
from tests.simulation.faults import Fault
from tests.simulation.processes import CURRENT, step
from tests.simulation.tables import Tables

_COMMIT = "the parts of a commit"
#: Only lists and searches read these, and no decision does.
_NOT_KEPT = {"tallies", "words", "new_words"}
_WRITES = {_COMMIT, "add_key", "revoke_key", "save_agent", "save_settings", "add_transcript"}

#: The name of each statement's method: of `Postgres`, or else of the workspace's `Tables`.
_FILES = {
    "writer": (
        *("load_workspace", "load_keys", "load_tasks", "load_receipts", "load_replies"),
        *("find_ready", "find_downstream", "find_assignments", "relay_behind", "relay_record"),
        *("add_key", "save_agent", "add_transcript"),
    ),
    "foundation": ("event_runs",),
    "clock": ("next_timers",),
    "resolver": ("unresolved",),
    "reader": ("list_launches",),
}
_STATEMENTS = {
    **{sql(package, name): name for package, names in _FILES.items() for name in names},
    agents._AGENTS: "load_agents",
    receipts._HIGHEST: "highest_receipt",
    "UPDATE keys SET revoked_at = $3 WHERE workspace = $1 AND key = $2": "revoke_key",
    "UPDATE workspaces SET settings = $2 WHERE name = $1": "save_settings",
    "SELECT": "pulse",
    _COMMIT: _COMMIT,
}


def commit_statement(parts):
    """In place of the writer's, which joins the parts into one text."""
    return _COMMIT, parts


class Row(dict):
    """Like asyncpg's, it unpacks to its values."""

    def __iter__(self):
        return iter(self.values())


class Postgres:
    def __init__(self, world, workspaces):
        self._world = world
        self.workspaces = {name: Tables(name) for name in workspaces}
        self.owner = None
        """The one process that may commit."""

    async def own_partition(self):
        """Stand by until the writer is dead, or has been silent for too long."""
        while (owner := self.owner) and owner.alive:
            if owner.paused_since + SILENCE_SECONDS < self._world.loop.time() < owner.paused_until:
                break
            await asyncio.sleep(STANDBY_SECONDS)
        await step()
        self.owner = CURRENT.get()
        self._world.note(f"{self.owner.name} takes over")

    def run(self, name, *arguments):
        if hasattr(self, name):
            return getattr(self, name)(*arguments)
        workspace, *rest = arguments
        tables = self.workspaces.get(workspace)
        return getattr(tables, name)(*rest) if tables else []

    def commit(self, statements):
        (_, parts), *administration = statements
        tables = self._tables_of(parts["receipts"][0][0])
        for part, arguments in reversed(parts.items()):  # Its position and receipts first.
            if part not in _NOT_KEPT:
                getattr(tables, f"save_{part}")(*arguments)
        for statement in administration:
            self.run(*statement)
        self._world.auditor.committed(tables)

    def pulse(self):
        return []

    def add_transcript(self, *_):
        """No decision reads one."""

    def highest_receipt(self, low, high):
        names = (name for name in self._tables_of(low).receipts if low < name < high)
        return [{"max": max(names, default=None)}]

    def load_receipts(self, names):
        found = ((name, self._tables_of(name).receipts.get(name)) for name in names)
        return [
            {"command": name, "digest": receipt[0], "reply_run": name, "position": 0}
            for name, receipt in found
            if receipt
        ]

    def load_replies(self, runs, _positions):
        return [
            {"run": name, "position": 0, "body": self._tables_of(name).receipts[name][1]}
            for name in runs
        ]

    def relay_behind(self, _partition):
        behind = (one for one in self.workspaces.values() if one.header["seq"] > one.relayed)
        return [{"name": tables.name, "seq": tables.relayed} for tables in behind]

    def relay_record(self, names, positions):
        for name, seq in zip(names, positions, strict=True):
            self.workspaces[name].relayed = max(self.workspaces[name].relayed, seq)

    def next_timers(self, now, seconds, busy, limit):
        soon = now + timedelta(seconds=seconds)
        due = [row for row in self._tasks(busy) if row.wake_at and row.wake_at <= soon]
        return [row._asdict() for row in sorted(due, key=lambda row: row.wake_at)[:limit]]

    def unresolved(self, busy, limit):
        return [row._asdict() for row in self._tasks(busy) if row.needs_resolver][:limit]

    def _tasks(self, but_not):
        others = (tables for name, tables in self.workspaces.items() if name not in but_not)
        return (row for tables in others for row in tables.rows.values())

    def _tables_of(self, receipt):
        return self.workspaces[receipt.partition(".")[0]]


class Connection:
    """Also a pool. A `fenced` one works only while its process owns the partition."""

    def __init__(self, world, *, fenced=False):
        self._world, self._fenced = world, fenced
        self._transaction = None

    @contextlib.asynccontextmanager
    async def acquire(self):
        yield Connection(self._world, fenced=self._fenced)

    @contextlib.asynccontextmanager
    async def transaction(self):
        self._transaction = []
        yield
        statements, self._transaction = self._transaction, None
        await self._commit(statements)

    async def execute(self, text, *arguments):
        statement = (_name_of(text), *arguments)
        if self._transaction is not None:
            self._transaction.append(statement)
        elif statement[0] in _WRITES:
            await self._commit([statement])
        else:
            await self.fetch(text, *arguments)

    async def fetch(self, text, *arguments):
        name = _name_of(text)
        rows = await self._ask(name, functools.partial(self._world.postgres.run, name, *arguments))
        return [Row(row) for row in rows or ()]

    async def fetchrow(self, text, *arguments):
        return next(iter(await self.fetch(text, *arguments)), None)

    async def fetchval(self, text, *arguments):
        return next(iter(await self.fetchrow(text, *arguments) or ()), None)

    async def _commit(self, statements):
        if self._world.faults.strikes(Fault.REFUSED_COMMIT, CURRENT.get().name):
            await self._ask("commit", lambda: None)
            raise RefusedCommit
        await self._ask("commit", lambda: self._world.postgres.commit(statements))

    async def _ask(self, name, effect):
        await self._travel(f"before {name}")
        if self._fenced and self._world.postgres.owner is not CURRENT.get():
            raise asyncpg.ConnectionDoesNotExistError("another writer has taken over")
        with self._world.watching():
            rows = effect()
        await self._travel(f"after {name}")
        return rows

    async def _travel(self, where):
        faults = self._world.faults
        await asyncio.sleep(faults.latency(Fault.SLOW_STATEMENT, 0.1, where))
        await step()
        if faults.strikes(Fault.CUT, f"{CURRENT.get().name}, {where}"):
            raise asyncpg.ConnectionDoesNotExistError("the connection was cut")


class RefusedCommit(Exception):
    """As for a deadlock: nothing was written, and the connection is as good as before."""


def _name_of(text):
    assert text in _STATEMENTS, f"Give this statement a method in tests/simulation:\n{text}"
    return _STATEMENTS[text]
