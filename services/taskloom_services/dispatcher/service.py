"""The dispatcher beside the server, woken by a JetStream consumer of its own."""

import contextlib
from collections.abc import AsyncIterator

from nats.aio.client import Client as Nats

from taskloom import Client, subjects
from taskloom.connection import configured_workspace
from taskloom.errors import Internal, Refusal, Unauthenticated, Unavailable
from taskloom.link import Link
from taskloom.tokens import Token
from taskloom_services.dispatcher import NAME
from taskloom_services.dispatcher.desk import Desk
from taskloom_services.dispatcher.dispatch import Dispatcher, until_cancelled
from taskloom_services.dispatcher.equipment import config_file, equip
from taskloom_services.dispatcher.host.racing import unless
from taskloom_services.dispatcher.keys import as_dispatcher
from taskloom_services.dispatcher.office import Office
from taskloom_services.foundation.runtime import Bus, keep_running, open_bus
from taskloom_services.foundation.settings import Settings, SetupError


async def serve(settings: Settings, url: str) -> None:
    """It needs NATS, and never Postgres. Its sessions use the gateway at `url`."""
    config = config_file(settings.dispatch_config)
    equipment = await equip(config)
    workspace = configured_workspace(config) or subjects.FIRST_WORKSPACE
    with Desk.open(settings.home, config, workspace) as desk:
        office = Office(desk, equipment, url)

        async def attempt() -> None:
            if not office.closing.is_set():
                async with open_bus(NAME, settings) as bus:
                    await _dispatch(office, bus)

        await until_cancelled(office, keep_running(NAME, attempt))


async def _dispatch(office: Office, bus: Bus) -> None:
    workspace = office.desk.workspace

    @contextlib.asynccontextmanager
    async def connect(token: Token) -> AsyncIterator[Client]:
        async with _client(bus.nats, workspace, token.key) as loom:
            await loom.info()
            yield loom

    async with contextlib.AsyncExitStack() as stack:
        system = await stack.enter_async_context(_client(bus.nats, workspace, subjects.SYSTEM))
        try:
            loom = await stack.enter_async_context(as_dispatcher(office.desk, system, connect))
        except Unauthenticated:
            raise SetupError(f"There is no workspace {workspace}. Run `taskloom init`.") from None
        bus.checks["the server"] = loom.info
        dispatcher = Dispatcher(office, loom)
        await dispatcher.follower.listen(bus, workspace)
        try:
            await unless(bus.disconnected.wait(), dispatcher.run())
        except (Internal, Unavailable, Unauthenticated) as refusal:
            raise ConnectionError(refusal.message) from refusal
        except Refusal as refusal:
            raise SetupError(str(refusal)) from refusal
        if not office.closing.is_set():
            await bus.fail_on_disconnect()


@contextlib.asynccontextmanager
async def _client(nats: Nats, workspace: str, key: str) -> AsyncIterator[Client]:
    async with Link(nats, workspace, key) as link:
        yield Client(link)
