"""Writing a batch: task changes, events and receipts, in one transaction."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Final

from taskloom import limits
from taskloom.agent import Agent
from taskloom.commands import WorkspaceSettings
from taskloom.lifecycle import PRIORITY_RANK
from taskloom.messages import json_array, split_by_size
from taskloom.wire import to_json
from taskloom_services.foundation.database import Connection, sql
from taskloom_services.foundation.search import words
from taskloom_services.writer.decisions.ledger import (
    Ledger,
    NewKey,
    NewWorkspace,
    RevokedKey,
    Transcript,
)
from taskloom_services.writer.decisions.record import DEFAULTS_BYTES, Record
from taskloom_services.writer.receipts import Receipt
from taskloom_services.writer.tallies import Tallies

#: Reading one event means reading its whole run.
RUN_BYTES: Final = 64 * limits.KIB

_COMMIT: Final = sql("writer", "commit")
_ADD_KEY: Final = sql("writer", "add_key")
_SAVE_AGENT: Final = sql("writer", "save_agent")
_ADD_TRANSCRIPT: Final = sql("writer", "add_transcript")

Row = tuple[Any, ...]


Statement = tuple[Any, ...]
"""SQL, then its arguments."""


class Commit:
    """A batch's changes as statements. It keeps nothing that later decisions can change."""

    def __init__(
        self, partition: int, ledgers: Collection[Ledger], receipts: Mapping[str, Receipt]
    ) -> None:
        self.changes = {ledger.workspace: ledger.changes for ledger in ledgers}
        rows = _Rows()
        for ledger in ledgers:
            rows.add(ledger, partition)
        self.task_bytes = rows.task_bytes
        # Every change leaves a receipt, so without one there is nothing to write.
        self._statements: list[Statement] = []
        if receipts:
            self._statements.append((_COMMIT, *rows.arguments(receipts)))
        self._statements += [each for ledger in ledgers for each in _administration(ledger)]

    async def write(self, connection: Connection) -> None:
        # One statement is one transaction, and saves the round trips of BEGIN and COMMIT.
        several = len(self._statements) > 1
        async with connection.transaction() if several else contextlib.nullcontext():
            for statement in self._statements:
                await connection.execute(*statement)


@dataclass
class _Rows:
    """The parameters of `commit.sql`. Each row has its table's columns, in their order."""

    workspaces: list[Row] = field(default_factory=list)
    tasks: list[Row] = field(default_factory=list)
    added_edges: list[Row] = field(default_factory=list)
    removed_edges: list[Row] = field(default_factory=list)
    notes: list[Row] = field(default_factory=list)
    event_runs: list[Row] = field(default_factory=list)
    words: list[Row] = field(default_factory=list)
    tallies: list[Row] = field(default_factory=list)
    task_bytes: int = 0

    def add(self, ledger: Ledger, partition: int) -> None:
        workspace, changes = ledger.workspace, ledger.changes
        if changes.events:
            self.workspaces.append(
                (workspace, changes.seq_before, ledger.seq, ledger.next_number, partition)
            )
        runs_by_task = self._add_events(ledger)
        tallies = Tallies()
        for task_id, before in changes.tasks_before.items():
            task = ledger.tasks[task_id]
            assert task is not None, task_id
            document, runs = task.document, list(runs_by_task[task_id])
            self.task_bytes += len(document) + DEFAULTS_BYTES
            self.tasks.append(_task_row(workspace, before, task, document, runs))
            tallies.add(task, 1)
            if before is not None:
                tallies.add(before, -1)
            if before is None or _searchable(before) != _searchable(task):
                text = " ".join(words(" ".join(_searchable(task))))
                self.words.append((workspace, task_id, task.number, text))
            old = before.depends_on if before else []
            if old != task.depends_on:
                self.added_edges += _edges(workspace, task_id, task.depends_on, old)
                self.removed_edges += _edges(workspace, task_id, old, task.depends_on)
        self.tallies += tallies.rows(workspace)
        self.notes += [
            (workspace, n.task, n.seq, n.kind, n.actor, n.attempt, n.created_at, n.text)
            for n in changes.notes
        ]

    def _add_events(self, ledger: Ledger) -> defaultdict[str, set[int]]:
        events = ledger.changes.events
        runs_by_task = defaultdict(set)
        first = 0
        for bodies in split_by_size((event.body for event in events), RUN_BYTES, len(events)):
            run = events[first : first + len(bodies)]
            first += len(run)
            last_seq = run[-1].seq
            types = list({event.type for event in run})
            self.event_runs.append(
                (ledger.workspace, last_seq, run[0].seq, types, json_array(bodies))
            )
            for event in run:
                runs_by_task[event.subject].add(last_seq)
        return runs_by_task

    def arguments(self, receipts: Mapping[str, Receipt]) -> list[object]:
        return [
            self.workspaces,
            self.tasks,
            self.added_edges,
            self.removed_edges,
            self.notes,
            self.event_runs,
            self.words,
            list(receipts),
            [receipt.digest for receipt in receipts.values()],
            [receipt.reply for receipt in receipts.values()],
            self.tallies,
        ]


def _task_row(
    workspace: str, before: Record | None, task: Record, document: bytes, event_runs: list[int]
) -> Row:
    return (
        task.number,
        task.version,
        before.version if before else 0,
        task.scheduled_at,
        task.overdue_at,
        task.wake_at,
        task.completed_at,
        len(document) + DEFAULTS_BYTES,
        PRIORITY_RANK[task.priority],
        task.is_stuck,
        not task.status_logged or task.roll_up_is_due,
        workspace,
        task.id,
        task.status,
        task.kind,
        task.project,
        task.assigned_to,
        task.assignee,
        task.tags,
        task.dispatch and task.launch_for,
        task.dispatch and task.dispatchers,
        event_runs,
        document,
    )


def _searchable(task: Record) -> tuple[str, ...]:
    return task.id, task.title, task.description, *task.tags


def _edges(workspace: str, task: str, these: list[str], but_not: list[str]) -> Iterator[Row]:
    return ((workspace, dependency, task) for dependency in set(these) - set(but_not))


def _administration(ledger: Ledger) -> Iterator[Statement]:
    for change in ledger.changes.administration:
        match change:
            case NewWorkspace(name):
                yield ("INSERT INTO workspaces (name) VALUES ($1)", name)
            case NewKey(workspace, key, secret_hash):
                yield (
                    _ADD_KEY,
                    *(workspace, key.key, key.actor, key.human, key.role, secret_hash),
                    *(key.runtime, key.session_id, key.created_at, key.subject, key.task),
                )
            case RevokedKey(key):
                yield (
                    "UPDATE keys SET revoked_at = $3 WHERE workspace = $1 AND key = $2",
                    *(ledger.workspace, key.key, key.revoked_at),
                )
            case Agent(name=name) if ledger.agents[name] is change:  # Only its last state.
                yield (_SAVE_AGENT, ledger.workspace, name, to_json(change))
            case Transcript(task, session, entries):
                yield (
                    _ADD_TRANSCRIPT,
                    *(ledger.workspace, task, session, list(entries), list(entries.values())),
                )
            case WorkspaceSettings():
                yield (
                    "UPDATE workspaces SET settings = $2 WHERE name = $1",
                    *(ledger.workspace, change.model_dump_json().encode()),
                )
