"""The dispatcher as a client of any server, woken by its workspace's live events."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from taskloom import Client, connection
from taskloom.lifecycle import Role
from taskloom.messages import require_role
from taskloom_services.dispatcher import NAME
from taskloom_services.dispatcher.desk import Desk
from taskloom_services.dispatcher.dispatch import WAKING_EVENTS, Dispatcher, until_cancelled
from taskloom_services.dispatcher.equipment import config_file, equip
from taskloom_services.dispatcher.keys import as_dispatcher
from taskloom_services.dispatcher.office import Office
from taskloom_services.foundation.concurrency import jobs
from taskloom_services.foundation.monitoring.health import HEALTH


async def dispatch(named: Path | None, ready: Callable[[Office], None]) -> None:
    """Run until cancelled. An admin's token is used only to get a `dispatcher` key."""
    config = config_file(named)
    equipment = await equip(config)
    server = connection.resolve(config=config)
    address = server.nats_url or server.url
    async with contextlib.AsyncExitStack() as stack:
        loom = await stack.enter_async_context(Client.connect(address, server.token))
        elsewhere = "" if server.nats_url else server.url
        desk = stack.enter_context(Desk.open(connection.home(), config, loom.workspace, elsewhere))
        role = (await loom.info()).caller.role
        if role is Role.ADMIN:
            own = as_dispatcher(desk, loom, lambda token: Client.connect(address, token.text))
            loom = await stack.enter_async_context(own)
        else:
            require_role(role, Role.DISPATCHER, "Dispatching")
        office = Office(desk, equipment, server.url)
        stack.enter_context(HEALTH.running(NAME, {"the server": loom.info}))
        await until_cancelled(office, _run(Dispatcher(office, loom), loom, lambda: ready(office)))


async def _run(dispatcher: Dispatcher, loom: Client, ready: Callable[[], None]) -> None:
    async def wake() -> None:
        async for event in loom.events(types=WAKING_EVENTS):
            await dispatcher.follower.wake(event)

    async with jobs() as group:
        waking = group.create_task(wake())
        await dispatcher.run(ready)
        waking.cancel()
