"""The reader service: it takes query messages and answers many at a time."""

import asyncio
import contextlib
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from typing import Any, Final
from weakref import WeakValueDictionary

import asyncpg
import structlog
from nats.aio.msg import Msg

from taskloom import limits, overview, queries, subjects, transfer
from taskloom.errors import Internal, LimitExceeded, Refusal
from taskloom.link import wait_seconds
from taskloom.messages import QUERIES, failure, read_message, request_id, require_role, success
from taskloom.subjects import Sender
from taskloom.wire import to_json
from taskloom_services.foundation.keys import valid_key_and_head
from taskloom_services.foundation.replies import fitting, send_replies
from taskloom_services.foundation.runtime import Runtime, is_outage
from taskloom_services.reader import (
    brief,
    cards,
    dead_letters,
    exports,
    history,
    listing,
    projects,
    sessions,
    tasks,
    trends,
    why,
    workspaces,
)
from taskloom_services.reader.context import Context
from taskloom_services.reader.watch import Watch

#: For one workspace. Messages beyond it are dropped, and their senders resend them.
BYTES_IN_HAND: Final = 4 * limits.MESSAGE_BYTES
MESSAGE_OVERHEAD_BYTES: Final = 2 * limits.KIB
#: For one workspace, so that its slow queries leave most of the pool to the others.
QUERIES_AT_ONCE: Final = 3
#: These spend their time waiting, with no connection, and would keep other queries from a turn.
_WAITING: Final = (queries.Wait, queries.GetBoard, overview.GetFlow)

_TIME_LEFT: Final = re.compile(rb'"wait_seconds": ?[0-9.]+')

ANSWERS: Final[Mapping[type[queries.Query], Callable[[Context, Any], Awaitable[object]]]] = {
    queries.GetTask: tasks.get,
    queries.ListTasks: listing.list_tasks,
    queries.Wait: tasks.wait,
    queries.GetOutlook: tasks.outlook,
    queries.Why: why.why,
    queries.GetBrief: brief.brief,
    queries.ListNotes: history.list_notes,
    queries.ListEvents: history.list_events,
    queries.GetProjectStatus: projects.project_status,
    queries.ListAgents: sessions.list_agents,
    queries.ListLaunches: sessions.list_launches,
    queries.ListTranscript: sessions.list_transcript,
    queries.GetBoard: workspaces.board,
    queries.GetWorkspace: workspaces.workspace,
    queries.ListActors: workspaces.list_actors,
    queries.ListKeys: workspaces.list_keys,
    queries.ListDeadLetters: dead_letters.list_letters,
    queries.GetDeadLetter: dead_letters.get,
    queries.ReplayDeadLetter: dead_letters.replay,
    queries.DiscardDeadLetter: dead_letters.discard,
    overview.ListCards: cards.board_cards,
    overview.GetGraph: cards.project_graph,
    overview.GetTimeline: trends.timeline,
    overview.GetFlow: trends.flow,
    transfer.ExportTasks: exports.export_tasks,
    transfer.ExportNotes: exports.export_notes,
}

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def run(runtime: Runtime) -> None:
    async with asyncio.TaskGroup() as group:
        reader = Reader(runtime, group)
        await runtime.subscribe(f"{subjects.QUERIES}.*.*.*", reader.take, queue="reader")
        await asyncio.Event().wait()


class Reader:
    def __init__(self, runtime: Runtime, group: asyncio.TaskGroup) -> None:
        self._runtime = runtime
        self._group = group
        self._watch = Watch(runtime.nats)
        self._in_hand: set[tuple[Sender, bytes]] = set()
        self._bytes_in_hand = Counter[str]()
        self._turns = WeakValueDictionary[str, asyncio.Semaphore]()

    async def take(self, message: Msg) -> None:
        sender = Sender.of(message.subject, subjects.QUERIES)
        if sender is None or self._bytes_in_hand[sender.workspace] > BYTES_IN_HAND:
            return
        try:
            requests, is_array = read_message(message.data)
        except Refusal as refusal:
            await send_replies(self._runtime.nats, sender, [failure(None, refusal)], is_array=False)
            return
        # A slow or waiting query is resent meanwhile, and must not be run again beside itself.
        name = (sender, _TIME_LEFT.sub(b"", message.data))
        if name in self._in_hand:
            return
        size = len(message.data) + MESSAGE_OVERHEAD_BYTES

        def let_go(_job: object) -> None:
            self._in_hand.remove(name)
            self._bytes_in_hand[sender.workspace] -= size

        self._in_hand.add(name)
        self._bytes_in_hand[sender.workspace] += size
        job = self._group.create_task(self._handle(sender, requests, is_array))
        job.add_done_callback(let_go)
        if not any(wait_seconds(raw) for raw in requests if isinstance(raw, dict)):
            self._runtime.closing.wait_for(job)

    async def _handle(self, sender: Sender, requests: list[object], is_array: bool) -> None:
        nats = self._runtime.nats
        try:
            replies: list[bytes] = []
            context = await self._context(sender)
            for raw in requests:
                replies.append(await self._answer(context, raw))
                # Small queries can have large answers, so a long array is answered in parts.
                if is_array and sum(map(len, replies)) > nats.max_payload:
                    await send_replies(nats, sender, replies, is_array=True)
                    replies = []
            if replies or not requests:
                await send_replies(nats, sender, replies, is_array=is_array)
        except Exception as error:
            # In an outage, silence makes the sender try again.
            if not is_outage(error):
                log.exception("a message was not answered", workspace=sender.workspace)

    async def _context(self, sender: Sender) -> Context | Refusal:
        pool = self._runtime.pool
        try:
            async with self._turn(sender.workspace):
                caller, head = await valid_key_and_head(pool, sender.workspace, sender.key)
        except Refusal as refusal:
            return refusal
        now = datetime.now(UTC)
        return Context(pool, self._runtime.nats, self._watch, sender.workspace, caller, head, now)

    async def _answer(self, context: Context | Refusal, raw: object) -> bytes:
        try:
            if isinstance(context, Refusal):
                raise context
            query = QUERIES.parse(raw)
            require_role(context.caller.role, query.role, query.type)
            waits = isinstance(query, _WAITING)
            async with contextlib.nullcontext() if waits else self._turn(context.workspace):
                result = await ANSWERS[type(query)](context, query)
            reply = to_json(success(query.id, result, context.head))
            return fitting(reply, context.nats.max_payload)
        except Refusal as refusal:
            return failure(request_id(raw), refusal)
        except asyncpg.QueryCanceledError:
            return failure(request_id(raw), _too_slow())
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("a query failed", query=request_id(raw))
            return failure(request_id(raw), Internal.logged())

    def _turn(self, workspace: str) -> asyncio.Semaphore:
        return self._turns.setdefault(workspace, asyncio.Semaphore(QUERIES_AT_ONCE))


def _too_slow() -> LimitExceeded:
    return LimitExceeded(
        f"The database stopped the query, which may run for {limits.QUERY_SECONDS} seconds.",
        "Narrow its filters, or try again when the server is less busy.",
    )
