"""What an operator can see and do that a client cannot."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import nats

from taskloom_services.foundation.nats_accounts import SERVICES_ACCOUNT
from taskloom_services.foundation.runtime import run_service
from taskloom_services.foundation.settings import Settings
from taskloom_services.local.serve import load_service
from tests.support import Stack, eventually

_LISTENS_TO = {"auth": "$SYS.REQ.USER.AUTH", "reader": "taskloom.queries"}


async def service_connections(stack: Stack) -> list[dict[str, Any]]:
    question = json.dumps({"acc": SERVICES_ACCOUNT, "subscriptions": True}).encode()
    async with await nats.connect(stack.system_nats_url) as system:
        answer = await system.request("$SYS.REQ.SERVER.PING.CONNZ", question, timeout=10)
    return json.loads(answer.data)["data"]["connections"]


@contextlib.asynccontextmanager
async def in_process(stack: Stack, name: str, **settings: object) -> AsyncIterator[None]:
    """Run a service here: it starts sooner than a process, and its constants can be patched."""

    async def listening() -> bool:
        return any(
            subject.startswith(_LISTENS_TO[name])
            for connection in await service_connections(stack)
            for subject in connection.get("subscriptions_list", [])
        )

    service = asyncio.create_task(
        run_service(name, load_service(name), Settings(**stack.settings | settings))
    )
    try:
        await eventually(listening)
        yield
    finally:
        service.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await service
