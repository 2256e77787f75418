"""Hot statements read few rows of a large workspace, though they first ran on an empty one."""

import asyncio
import contextlib
from datetime import UTC, datetime
from functools import partial

import pytest
from nats.aio.client import Client as Nats

from taskloom import Refusal
from taskloom.messages import QUERIES
from taskloom_services.foundation.database import create_pool, sql
from taskloom_services.foundation.keys import valid_key_and_head
from taskloom_services.reader.context import Context
from taskloom_services.reader.service import ANSWERS
from taskloom_services.writer.commit import commit_statement
from taskloom_services.writer.fence import writers_connection
from tests.support import Stack
from tests.support.steps import add, finish, plan

PROJECTS, PROJECT_TASKS = 200, 25
FEW_ROWS = 500
#: Postgres may keep one plan for a statement after it has run five times.
RUNS_UNTIL_CACHED = 8

NOW = datetime.now(UTC)
WRITER_STATEMENTS = {
    "load_tasks": (["p7", "p7-1", "waiter"],),
    "find_downstream": (["p7-1"],),
    "find_assignments": ("ada",),
    "find_ready": (NOW, "ada", None, None, [], 0, 0, 32),
}
READER_QUERIES = [
    *({"type": f"task.{name}", "task": "waiter"} for name in ("get", "why", "brief")),
    {"type": "note.list", "task": "p0-1"},
    {"type": "event.list", "task": "p199-1"},
    {"type": "project.status", "project": "p199"},
    *(
        {"type": "task.list", "limit": 10, **filters}
        for filters in (
            {},
            {"cursor": "2-p190-3"},
            {"status": "completed", "newest_first": True},
            {"status": "completed", "completed_since": "2000-01-01", "newest_first": True},
            {"ready": True},
            {"stuck": True},
            {"overdue": True},
            {"kind": "project"},
            {"project": "p199"},
            {"exclude_projects": ["p199"]},
            {"assignee": "admin", "status": ["pending", "blocked", "in_progress"]},
            {"unassigned": True},
            {"tags": ["common"]},
            {"tags": ["rare"]},
            {"search": "waiter"},
            {"search": "waiter", "status": ["pending", "blocked"]},
            {"search": "waiter", "priority": "medium"},
        )
    ),
]

_ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace = 'public'::regnamespace
"""


async def rows_read(connection, statement):
    """Of tables and of indexes. Whatever the statement changes is undone."""
    # The first run also pays for marking the index entries of replaced rows as dead.
    for _ in range(2):
        transaction = connection.transaction()
        await transaction.start()
        before = await connection.fetchval(_ROWS_READ)
        await statement()
        after = await connection.fetchval(_ROWS_READ)
        await transaction.rollback()
    return after - before


async def commit(connection, workspace):
    """Saves a task again, with its words, and removes its edge."""
    own = "WHERE workspace = $1 AND id = 'waiter'"
    rows = await connection.fetch(f"SELECT * FROM tasks {own}", workspace)
    tasks = [tuple({**row, "replaced_version": row["version"]}.values()) for row in rows]
    edges, words = [(workspace, "p199-1", "waiter")], [(workspace, "waiter", 0, "new")]
    parts = {"tasks": (tasks,), "removed_edges": (edges,), "words": (words,)}
    await connection.execute(*commit_statement(parts))


def writer_statements(connection, workspace):
    return {
        "commit": partial(commit, connection, workspace),
        "load_receipts": partial(connection.fetch, sql("writer", "load_receipts"), ["a", "b"]),
        **{
            name: partial(connection.fetch, sql("writer", name), workspace, *arguments)
            for name, arguments in WRITER_STATEMENTS.items()
        },
    }


def reader_statements(connection, workspace, key):
    async def answer(raw):
        caller, head = await valid_key_and_head(connection, workspace, key)
        context = Context(connection, Nats(), None, workspace, caller, head, NOW)
        query = QUERIES.parse({"id": "1", **raw})
        await ANSWERS[type(query)](context, query)

    return {str(raw): partial(answer, raw) for raw in READER_QUERIES}


async def grow(loom):
    for project in range(PROJECTS):
        tasks = ({"id": f"p{project}-{each}", "tags": ["common"]} for each in range(PROJECT_TASKS))
        await plan(loom, f"p{project}", *tasks)
    old = (
        f"p{project}-{each}" for project in range(PROJECTS // 2) for each in range(PROJECT_TASKS)
    )
    await asyncio.gather(*(finish(loom, task, "Done") for task in old))
    await add(loom, "waiter", depends_on=["p199-1"], tags=["rare"])


@pytest.fixture(scope="module")
async def reads(servers, tmp_path_factory):
    """How many rows each statement reads once the workspace has grown."""
    async with contextlib.AsyncExitStack() as opened:
        enter = opened.enter_async_context
        stack = await enter(Stack.open(servers, tmp_path_factory.mktemp("home")))
        await stack.start_process("core", "writer", "reader", "auth")
        team = await enter(stack.team())
        writing = await enter(writers_connection(stack.database_url, "writer"))
        reading = await enter((await enter(create_pool(stack.database_url, "reader"))).acquire())
        writer = writer_statements(writing, team.workspace)
        reader = reader_statements(reading, team.workspace, (await team.admin.info()).caller.key)
        for _ in range(RUNS_UNTIL_CACHED):
            for statement in (writer | reader).values():
                with contextlib.suppress(Refusal):
                    await statement()

        await grow(team.admin)

        counts = {name: await rows_read(writing, each) for name, each in writer.items()}
        # The writer must do without statistics. The reader gets them from autovacuum in seconds.
        await reading.execute("VACUUM ANALYZE")
        return counts | {name: await rows_read(reading, each) for name, each in reader.items()}


@pytest.mark.parametrize("statement", ["commit", "load_receipts", *WRITER_STATEMENTS])
def test_the_writer_reads_only_the_rows_that_it_needs(reads, statement):
    assert reads[statement] < FEW_ROWS


@pytest.mark.parametrize("query", [str(each) for each in READER_QUERIES])
def test_the_reader_answers_without_a_scan(reads, query):
    assert 0 < reads[query] < FEW_ROWS
