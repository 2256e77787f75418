"""The real services, assembled on the simulated NATS and Postgres."""

import asyncio
import contextlib
from types import SimpleNamespace

from msgspec import convert

from taskloom import Client, queries, subjects
from taskloom.errors import Internal, Unavailable
from taskloom.link import Link
from taskloom.messages import success
from taskloom.results import Brief
from taskloom.task import Task
from taskloom.wire import from_json, to_json
from taskloom_services.dispatcher.desk import Desk
from taskloom_services.dispatcher.dispatch import Dispatcher
from taskloom_services.dispatcher.equipment import Equipment
from taskloom_services.dispatcher.office import Office
from taskloom_services.dispatcher.profiles import Profile
from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.replies import send_replies
from taskloom_services.reader.sessions import list_launches
from taskloom_services.writer.fence import Fence
from taskloom_services.writer.partition import PartitionWriter
from taskloom_services.writer.relay import Relay
from taskloom_services.writer.service import RECORD_SECONDS
from tests.simulation.callers import key_of
from tests.simulation.faults import Fault
from tests.simulation.postgres import Connection

PROFILES = {
    "fixer": Profile(runtime="acp", command=("fix",), max_sessions=2),
    "tester": Profile(runtime="acp", command=("fix",), setup=("setup",), check=("check",)),
    "critic": Profile(runtime="acp", command=("review",)),
}


class Runtime:
    """What the clock and the resolver use of the real one."""

    settings = SimpleNamespace(stream_replicas=1)

    def __init__(self, world, name):
        self.name, self.nats, self.pool = name, world.network, Connection(world)

    async def declare_streams(self):
        pass

    async def consume(self, _stream, _subject, config, handler):
        for subject in config.filter_subjects:
            await self.nats.subscribe(subject, cb=handler)

    async def fail_on_disconnect(self):
        await asyncio.Future()


async def write(world):
    await world.postgres.own_partition()
    fence = Fence(Connection(world, fenced=True), Connection(world, fenced=True))
    relay = Relay(world.network, Connection(world))
    writer = PartitionWriter(0, fence, world.network, relay)

    async def feed():
        await relay.resume(0)
        world.network.take_over_commands(writer.receive)
        while True:
            await relay.record()
            await asyncio.sleep(RECORD_SECONDS)
            if not world.network.has_commands():
                raise ConnectionError("the consumer was replaced")

    await together(writer.run(), relay.run(), feed())


async def dispatch(world, workspace, name):
    async def base_commit():
        return world.machine.new_commit()

    repository = SimpleNamespace(
        git=SimpleNamespace(folder="/repository"), identity={}, base_commit=base_commit
    )
    equipment = {agent: Equipment(profile, repository, None) for agent, profile in PROFILES.items()}
    office = Office(Desk(world.folder / name, workspace, name, name), equipment, url="")

    async def stop_some_time():
        while not world.faults.strikes(Fault.STOP, name):  # noqa: ASYNC110
            await asyncio.sleep(1)
        office.closing.set()

    asyncio.create_task(stop_some_time())  # noqa: RUF006 - Its process holds it.
    async with Link(world.network, workspace, key_of("runner")) as link:
        dispatcher = Dispatcher(office, Client(link))
        await dispatcher.follower.listen(Runtime(world, name), workspace)
        with contextlib.suppress(Unavailable, Internal):  # As it starts or stops.
            await dispatcher.run()


async def read(world):
    """The few queries of dispatchers and subscribers. Only `launch.list` decides anything."""
    messages = await world.network.subscribe(f"{subjects.QUERIES}.>")
    while True:
        message = await messages.next_msg(None)
        sender = subjects.Sender.of(message.subject, subjects.QUERIES)
        tables = world.postgres.workspaces[sender.workspace]
        replies = [
            to_json(success(query["id"], await _answer(world, tables, query), len(tables.events)))
            for query in from_json(message.data)
        ]
        await send_replies(world.network, sender, replies, is_array=True)


async def _answer(world, tables, query):
    match query["type"]:
        case "launch.list":
            context = SimpleNamespace(pool=Connection(world), workspace=tables.name)
            return await list_launches(context, queries.ListLaunches(**query))
        case "task.get":
            return {"task": _task(tables, query)}
        case "task.brief":
            return Brief(_task(tables, query), [], [], [], [], [], text="The brief.")
        case "note.list":
            notes = (note for note in tables.notes if note.task == query["task"])
            found = [note._asdict() for note in notes if note.seq > query["after"]]
            return {"notes": found, "more": False}
        case "event.list":
            events = tables.events[query["after"] :][:100]
            after = query["after"] + len(events)
            return {"events": events, "after": after, "head": len(tables.events)}
    raise AssertionError(f"Give the simulated reader an answer to {query['type']}.")


def _task(tables, query):
    return convert(from_json(tables.rows[query["task"]].document), Task)
