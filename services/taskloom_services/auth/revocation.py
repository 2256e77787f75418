"""Disconnecting revoked keys. NATS checks a token only when its client connects."""

import asyncio
from collections.abc import Collection
from typing import Final

from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom import subjects, tls
from taskloom.session import close_nats
from taskloom.wire import from_json, to_json
from taskloom_services.auth.users import User
from taskloom_services.foundation.database import Database, sql
from taskloom_services.foundation.nats_accounts import CLIENTS_ACCOUNT
from taskloom_services.foundation.runtime import Runtime, log, ping_seconds

SWEEP_SECONDS: Final = 10
#: As many as a server accepts by default. Unasked, it would list only 1,024.
CONNECTIONS_LISTED: Final = 65_536

_LIST_CONNECTIONS: Final = "$SYS.REQ.SERVER.PING.CONNZ"
_OF_CLIENTS: Final = to_json({"acc": CLIENTS_ACCOUNT, "auth": True, "limit": CONNECTIONS_LISTED})
_INVALID_KEYS: Final = sql("auth", "invalid_keys")


async def disconnect_revoked_keys(runtime: Runtime, system_url: str) -> None:
    """Sweep at the start, after each revocation, and on a timer in case its event was lost."""
    system = Client()
    listings = system.new_inbox()

    async def sweep(_revocation: Msg | None = None) -> None:
        await system.publish(_LIST_CONNECTIONS, _OF_CLIENTS, reply=listings)

    async def on_listing(listing: Msg) -> None:
        await _kick_revoked(system, runtime.pool, listing)

    try:
        servers = system_url.split(",")
        await system.connect(
            servers,
            tls=tls.nats_context(servers),
            max_reconnect_attempts=-1,
            ping_interval=ping_seconds(runtime.settings),
            error_cb=_report,
        )
        await system.subscribe(listings, cb=on_listing)
        await runtime.subscribe(subjects.events("*", "key.revoked"), sweep)
        while True:
            await sweep()
            await asyncio.sleep(SWEEP_SECONDS)
    finally:
        await close_nats(system)


async def _kick_revoked(system: Client, database: Database, listing: Msg) -> None:
    """Each server of a cluster sends a listing of its own."""
    content = from_json(listing.data)
    users = {
        connection["cid"]: User.named(connection.get("authorized_user", ""))
        for connection in content["data"]["connections"]
    }
    revoked = await _invalid(database, set(users.values())) if users else set()
    kick = f"$SYS.REQ.SERVER.{content['server']['id']}.KICK"
    for connection_id, user in users.items():
        if user in revoked:
            # The server ignores a request that has nowhere to send its answer.
            await system.publish(kick, to_json({"cid": connection_id}), system.new_inbox())
            log.info("disconnected a revoked key", workspace=user.workspace, key=user.key)


async def _invalid(database: Database, users: Collection[User]) -> set[User]:
    workspaces, keys = zip(*users, strict=True)
    return {User(*row) for row in await database.fetch(_INVALID_KEYS, workspaces, keys)}


async def _report(error: Exception) -> None:
    """Also hears of a listing that could not be checked. The next sweep makes up for it."""
    log.warning("cannot disconnect revoked keys for now", cause=repr(error))
