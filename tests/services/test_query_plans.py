"""Hot statements read few rows of a large workspace, though they first ran on an empty one."""

import asyncio
import contextlib
import re
import secrets
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pytest
from nats.aio.client import Client as Nats

import taskloom_services
from taskloom import Refusal, limits
from taskloom.messages import QUERIES
from taskloom_services.foundation.database import create_pool, sql
from taskloom_services.foundation.keys import valid_key_and_head
from taskloom_services.projector.projection import advance
from taskloom_services.reader.context import Context
from taskloom_services.reader.service import ANSWERS
from taskloom_services.writer.commit import commit_statement
from taskloom_services.writer.fence import writers_connection
from tests.support import Stack
from tests.support.steps import add, finish, plan

PROJECTS, PROJECT_TASKS = 220, 25
assert PROJECTS * PROJECT_TASKS > limits.COUNTED_TASKS
FEW_ROWS = 500
RUNNING = PROJECTS // 10 * PROJECT_TASKS
#: A search reads a sample of the words. The others look at each task that is being worked on.
MORE_ROWS = {"search": 1024, "overdue": RUNNING, "outlook": limits.PAGE_ITEMS + 6 * RUNNING}
#: Postgres may keep one plan for a statement after it has run five times.
RUNS_UNTIL_CACHED = 8

NOW = datetime.now(UTC)
HERE = object()
"""Stands for the workspace."""


def ready(project=None, kind=None, tags=()):
    return HERE, NOW, "ada", project, kind, tags, 0, 0, 32


#: On the writer's own connection. The first word is the statement's file.
WRITER_STATEMENTS = {
    "writer/load_keys": (HERE, ["a", "b"]),
    "writer/load_tasks": (HERE, ["p7", "p7-1", "waiter"]),
    "writer/load_receipts": (["a", "b"],),
    "writer/load_replies": ([1], [0]),
    "writer/prune_receipts": (timedelta(days=1),),
    "writer/prune_transcripts": (timedelta(days=1),),
    "writer/find_downstream": (HERE, ["p7-1"]),
    "writer/find_assignments": (HERE, "ada"),
    "writer/find_ready": ready(),
    "writer/find_ready in a project": ready(project="p199"),
    "writer/find_ready of a rare kind": ready(kind="writing"),
    "writer/find_ready with a common tag": ready(tags=["common"]),
    "writer/find_ready with a rare tag": ready(tags=["common", "rare"]),
    "writer/find_ready with an old tag": ready(tags=["old"]),
}
POOL_STATEMENTS = {
    "foundation/event_runs": (HERE, 0, 10),
    "resolver/unresolved": ([], 100),
    "clock/next_timers": (NOW, 5, [], 100),
    "auth/invalid_keys": (["default"], ["a"]),
    "gateway/find_pass": ("a", "session"),
    "gateway/sign_on_standing": (HERE, "subject", "key", None, None),
    "projector/boards_behind": (),
    "gateway.census/backlogs": (100,),
    "gateway.census/lags": (),
    "reader/project_cards": (HERE, limits.CARDS, "p9"),
}
#: These are not hot, or read only as many rows as they answer with, or as there are workspaces.
UNCHECKED = (
    *("local/", "foundation/migrations/", "projector/sql/reset_board", "gateway/sql/issue_pass"),
    *("reader/sql/board_cards", "reader/sql/export_", "reader/sql/list_keys"),
    *("writer/sql/add_", "writer/sql/save_agent", "writer/sql/relay_", "writer/sql/find_owner"),
    *("writer/sql/evict_silent_writer", "writer/sql/end_earlier_commits"),
    *("gateway/census/sql/sessions", "gateway/census/sql/writers"),
    *("writer/sql/load_workspace", "writer/sql/wait_for_replicas"),
)
READER_QUERIES = [
    *({"type": f"task.{name}", "task": "waiter"} for name in ("get", "why", "brief")),
    {"type": "project.timeline", "project": "p9"},
    *({"type": f"board.{name}"} for name in ("get", "flow")),
    {"type": "work.outlook"},
    {"type": "work.outlook", "tags": ["rare"]},
    {"type": "work.outlook", "project": "p199"},
    {"type": "launch.list", "dispatcher": "here"},
    {"type": "transcript.list", "task": "waiter", "session": "one"},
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
            {"ready": False},
            {"tags": ["common", "rare"]},
            {"search": "common"},
            {"search": "common", "status": ["pending", "claimed", "completed"]},
            {"search": "common", "project": "p199"},
            {"search": "waiter"},
            {"search": "common waiter"},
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
    """Saves a task again, with its words, and removes its edge, in the largest statement."""
    own = "WHERE workspace = $1 AND id = 'waiter'"
    rows = await connection.fetch(f"SELECT * FROM tasks {own}", workspace)
    tasks = [tuple({**row, "replaced_version": row["version"]}.values()) for row in rows]
    edges, words = [(workspace, "p199-1", "waiter")], [(workspace, "waiter", 0, "new")]
    parts = {"tasks": (tasks,), "removed_edges": (edges,), "words": (words,)}
    parts |= {name: ([],) for name in ("events", "notes", "new_tasks", "new_edges", "new_words")}
    seq = await connection.fetchval("SELECT seq FROM workspaces WHERE name = $1", workspace)
    parts["workspace"] = (workspace, seq, seq, 1, 0, 0)
    parts["tallies"] = ([(workspace, "all", "", "pending", "other", 2, 1)],)
    parts["receipts"] = ([secrets.token_hex()], [0], [b""])
    await connection.execute(*commit_statement(parts))


def statements(connection, workspace, table):
    return {
        name: partial(
            connection.fetch,
            sql(*name.split()[0].split("/")),
            *(workspace if each is HERE else each for each in arguments),
        )
        for name, arguments in table.items()
    }


async def project(connection, workspace):
    """One step of the projector. It tells whether more are needed."""
    return await advance(connection, workspace, show=lambda _: asyncio.sleep(0))


def reader_statements(connection, workspace, key):
    async def answer(raw):
        caller, head = await valid_key_and_head(connection, workspace, key)
        if raw["type"] in ("board.get", "board.flow", "project.timeline"):
            head = 0  # No projector is running, so they must not wait for one.
        context = Context(connection, Nats(), None, workspace, caller, head, NOW)
        query = QUERIES.parse({"id": "1", **raw})
        await ANSWERS[type(query)](context, query)

    return {str(raw): partial(answer, raw) for raw in READER_QUERIES}


async def grow(loom):
    """Half of the projects are done, and a tenth are being worked on."""
    members = [[f"p{one}-{each}" for each in range(PROJECT_TASKS)] for one in range(PROJECTS)]
    for number, ids in enumerate(members):
        tags = ["common", "old"] if number < PROJECTS // 2 else ["common"]
        await plan(loom, f"p{number}", *({"id": each, "tags": tags} for each in ids))
    old, running = members[: PROJECTS // 2], members[PROJECTS // 2 :][: PROJECTS // 10]
    await asyncio.gather(*(finish(loom, task, "Done") for ids in old for task in ids))
    await asyncio.gather(*(loom.claim(task) for ids in running for task in ids))
    await asyncio.gather(*(loom.create_key(f"agent-{each}") for each in range(FEW_ROWS)))
    await add(loom, "waiter", depends_on=["p199-1"], tags=["rare"])


@pytest.fixture(scope="module")
def ran():
    """The text of each statement that was run."""
    return set()


@pytest.fixture(scope="module")
async def reads(servers, tmp_path_factory, ran):
    """How many rows each statement reads once the workspace has grown."""
    async with contextlib.AsyncExitStack() as opened:
        enter = opened.enter_async_context
        stack = await enter(Stack.open(servers, tmp_path_factory.mktemp("home")))
        await stack.start_process("core", "writer", "reader", "auth")
        team = await enter(stack.team())
        workspace, key = team.workspace, (await team.admin.info()).caller.key
        writing = await enter(writers_connection(stack.database_url, "writer"))
        pooled = await enter((await enter(create_pool(stack.database_url, "reader"))).acquire())
        for connection in writing, pooled:
            opened.enter_context(connection.query_logger(lambda run: ran.add(run.query)))
        # Otherwise autovacuum gives the writer statistics in some runs and not in others.
        await pooled.execute("ALTER TABLE tasks SET (autovacuum_enabled = false)")
        writer = statements(writing, workspace, WRITER_STATEMENTS)
        writer["commit"] = partial(commit, writing, workspace)
        others = statements(pooled, workspace, POOL_STATEMENTS)
        others["projector"] = partial(project, pooled, workspace)
        others |= reader_statements(pooled, workspace, key)
        for _ in range(RUNS_UNTIL_CACHED):
            for statement in (writer | others).values():
                with contextlib.suppress(Refusal):
                    await statement()

        await grow(team.admin)
        while await project(pooled, workspace):
            pass
        await finish(team.admin, "p200-1")

        counts = {name: await rows_read(writing, each) for name, each in writer.items()}
        # The writer must do without statistics. The others get them from autovacuum in seconds.
        await pooled.execute("VACUUM ANALYZE")
        return counts | {name: await rows_read(pooled, each) for name, each in others.items()}


@pytest.mark.parametrize("statement", ["commit", *WRITER_STATEMENTS, "projector", *POOL_STATEMENTS])
def test_a_service_reads_only_the_rows_that_it_needs(reads, statement):
    assert reads[statement] < FEW_ROWS


@pytest.mark.parametrize("query", [str(each) for each in READER_QUERIES])
def test_the_reader_answers_without_a_scan(reads, query):
    allowance = sum(rows for word, rows in MORE_ROWS.items() if word in query)
    assert 0 < reads[query] < FEW_ROWS + allowance


def test_every_statement_is_checked_here_or_known_not_to_need_it(reads, ran):
    root, everything = Path(taskloom_services.__file__).parent, "\n".join(ran)
    files = {str(path.relative_to(root)): path.read_text() for path in root.rglob("*.sql")}

    def was_run(text):
        """Some files are parts of a statement, with places to fill in and parameters to number."""
        parts = re.split(r"<[a-z]+>|{[0-9]+}", text.strip())
        return all(part in everything for part in parts)

    unchecked = [name for name, text in files.items() if not was_run(text)]
    assert [name for name in unchecked if not name.startswith(UNCHECKED)] == []
