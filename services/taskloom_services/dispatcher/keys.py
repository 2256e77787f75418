"""The key of a dispatcher that was started with an admin's or the server's own rights."""

import contextlib
import itertools
from collections.abc import AsyncIterator, Callable
from typing import Final

from taskloom import Client
from taskloom.errors import InvalidCommand, Unauthenticated
from taskloom.lifecycle import Role
from taskloom.tokens import Token
from taskloom_services.dispatcher.desk import Desk

ACTOR: Final = "dispatcher"

Connect = Callable[[Token], contextlib.AbstractAsyncContextManager[Client]]


@contextlib.asynccontextmanager
async def as_dispatcher(desk: Desk, admin: Client, connect: Connect) -> AsyncIterator[Client]:
    """The same key at every start, and the next one once that has been revoked."""
    async with contextlib.AsyncExitStack() as stack:
        for generation in itertools.count():
            token = desk.token(f"{ACTOR} {generation}")
            await _create(admin, token)
            with contextlib.suppress(Unauthenticated):
                loom = await stack.enter_async_context(connect(token))
                break
        yield loom


async def _create(admin: Client, token: Token) -> None:
    key = {"actor": ACTOR, "role": Role.DISPATCHER, "secret_hash": token.secret_hash}
    try:
        await admin.command("key.create", **key)
    except InvalidCommand as refusal:
        if refusal.details.get("field") != "secret_hash":  # That one says that it exists.
            raise
