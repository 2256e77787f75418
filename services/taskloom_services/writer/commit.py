"""Writing a batch: task changes, events and receipts, in one transaction."""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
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
    Changes,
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
#: More rows than this for one table go a slice at a time. Postgres then writes one slice while the
#: next is encoded, and other lanes run in between.
MANY_ROWS: Final = 2_000
SLICE_ROWS: Final = 500

#: The parts that fail the whole commit unless their rows are as the writer read them.
_SWAPPED: Final = ("workspace", "tasks")

_ADD_KEY: Final = sql("writer", "add_key")
_SAVE_AGENT: Final = sql("writer", "save_agent")
_ADD_TRANSCRIPT: Final = sql("writer", "add_transcript")

Row = tuple[Any, ...]
Arguments = tuple[Any, ...]
Statement = tuple[Any, ...]
"""SQL, then its arguments."""


class Commit:
    """A batch's changes as statements. It keeps nothing that later decisions can change."""

    def __init__(
        self, partition: int, ledger: Ledger | None, receipts: Mapping[str, Receipt]
    ) -> None:
        self.changes = ledger.changes if ledger else Changes(0)
        self.task_bytes = 0
        self._statements: list[Statement] = []
        self._sliced: list[tuple[str, list[Arguments]]] = []
        # Every change leaves a receipt, so without one there is nothing to write.
        if ledger and receipts:
            rows = _Rows(ledger)
            self.task_bytes = rows.task_bytes
            parts = rows.parts | _receipts(receipts) | _position(ledger, partition)
            many = (name for name, (each,) in rows.parts.items() if len(each) > MANY_ROWS)
            self._sliced = [_in_slices(name, *parts.pop(name)) for name in many]
            self._statements += [commit_statement(parts), *_administration(ledger)]

    async def write(self, connection: Connection) -> None:
        # One statement is one transaction, and saves the round trips of BEGIN and COMMIT.
        several = len(self._statements) + len(self._sliced) > 1
        async with connection.transaction() if several else contextlib.nullcontext():
            for statement in self._statements:
                await connection.execute(*statement)
            for repeated, slices in self._sliced:
                await connection.executemany(repeated, slices)


def commit_statement(parts: Mapping[str, Arguments]) -> Statement:
    """One statement, of those files in `sql/commit` that are given arguments.

    Postgres pays at every run for each table that a statement names, even with no row for it.
    """
    shape = tuple((name, len(arguments)) for name, arguments in parts.items())
    return _joined(shape), *itertools.chain.from_iterable(parts.values())


@functools.cache
def _joined(shape: tuple[tuple[str, int], ...]) -> str:
    parameters = (f"${number}" for number in itertools.count(1))
    steps = (
        sql("writer", f"commit/{name}").format(*itertools.islice(parameters, count))
        for name, count in shape
    )
    checks = (f"TABLE {name}_swapped" for name, _ in shape if name in _SWAPPED)
    return f"WITH {', '.join(steps)} {' UNION ALL '.join(checks) or 'SELECT'}"


def _in_slices(part: str, rows: list[Row]) -> tuple[str, list[Arguments]]:
    starts = range(0, len(rows), SLICE_ROWS)
    return _joined(((part, 1),)), [(rows[start : start + SLICE_ROWS],) for start in starts]


def _position(ledger: Ledger, partition: int) -> dict[str, Arguments]:
    if not ledger.changes.events:
        return {}
    counters = ledger.seq, ledger.next_number, ledger.highest_number
    return {"workspace": (ledger.workspace, ledger.changes.seq_before, *counters, partition)}


def _receipts(receipts: Mapping[str, Receipt]) -> dict[str, Arguments]:
    digests = [receipt.digest for receipt in receipts.values()]
    return {"receipts": (list(receipts), digests, [each.reply for each in receipts.values()])}


class _Rows:
    """A ledger's changes as rows. Each has its table's columns, in their order."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._rows: defaultdict[str, list[Row]] = defaultdict(list)
        self.task_bytes = 0
        self._add_tasks(self._add_events())
        self._rows["notes"] = [
            (ledger.workspace, n.task, n.seq, n.kind, n.actor, n.attempt, n.created_at, n.text)
            for n in ledger.changes.notes
        ]

    @property
    def parts(self) -> dict[str, Arguments]:
        return {name: (rows,) for name, rows in sorted(self._rows.items()) if rows}

    def _add_tasks(self, runs_by_task: defaultdict[str, list[int]]) -> None:
        ledger, rows = self._ledger, self._rows
        workspace = ledger.workspace
        tallies = Tallies()
        for task_id, before in ledger.changes.tasks_before.items():
            task = ledger.tasks[task_id]
            assert task is not None, task_id
            document = task.document
            self.task_bytes += len(document) + (0 if before else DEFAULTS_BYTES)
            row = _task_row(workspace, before, task, document, runs_by_task[task_id])
            rows["new_tasks" if before is None else "tasks"].append(row)
            tallies.add(task, 1)
            if before is not None:
                tallies.add(before, -1)
            if before is None or _searchable(before) != _searchable(task):
                text = " ".join(words(" ".join(_searchable(task))))
                row = (workspace, task_id, task.number, text)
                rows["new_words" if before is None else "words"].append(row)
            old = before.depends_on if before else []
            if old != task.depends_on:
                rows["new_edges"] += _edges(workspace, task_id, task.depends_on, old)
                rows["removed_edges"] += _edges(workspace, task_id, old, task.depends_on)
        rows["tallies"] = tallies.rows(workspace)

    def _add_events(self) -> defaultdict[str, list[int]]:
        events = self._ledger.changes.events
        runs_by_task = defaultdict(list)
        first = 0
        for bodies in split_by_size([event.body for event in events], RUN_BYTES, len(events)):
            run = events[first : first + len(bodies)]
            first += len(run)
            last_seq = run[-1].seq
            types = list({event.type for event in run})
            self._rows["events"].append(
                (self._ledger.workspace, last_seq, run[0].seq, types, json_array(bodies))
            )
            for task_id in {event.subject for event in run}:
                runs_by_task[task_id].append(last_seq)
        return runs_by_task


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
