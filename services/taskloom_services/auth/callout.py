"""Answering the server when it asks whether a client may connect."""

import asyncio
import math
import random
import time
from typing import Final

import asyncpg
from nats.aio.msg import Msg

from taskloom.errors import Unauthenticated
from taskloom.session import CALLOUT_SECONDS
from taskloom.tokens import Token
from taskloom_services.auth.claims import Claims, Issuer, read_body
from taskloom_services.auth.users import User
from taskloom_services.foundation.database import OUTAGES, Database
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.nats_accounts import CLIENTS_ACCOUNT
from taskloom_services.foundation.runtime import Runtime, log

CALLOUTS: Final = "$SYS.REQ.USER.AUTH"
#: The longest that a revoked key can go on listening if nobody disconnects it.
USER_SECONDS: Final = 15 * 60


async def answer_callouts(runtime: Runtime, issuer: Issuer) -> None:
    async with asyncio.TaskGroup() as answers:

        async def begin(callout: Msg) -> None:
            runtime.closing.wait_for(answers.create_task(_answer(callout, runtime.pool, issuer)))

        # Every auth service answers, and the server takes the first. In a queue group, one that
        # hangs would have its share of the clients turned away.
        await runtime.subscribe(CALLOUTS, begin)
        await asyncio.Future()


async def _answer(callout: Msg, database: Database, issuer: Issuer) -> None:
    request = read_body(callout.data)
    try:
        async with asyncio.timeout(CALLOUT_SECONDS):
            verdict = {"jwt": await _admit(request, database, issuer)}
    except Unauthenticated as refusal:
        verdict = {"error": refusal.message}
    except (*OUTAGES, asyncpg.PostgresError) as error:
        # No answer: a client takes a prompt refusal to mean that its key is bad, and gives up.
        log.warning("cannot check a token", cause=repr(error))
        return
    response = issuer.sign(
        "authorization_response", verdict, sub=request["user_nkey"], aud=request["server_id"]["id"]
    )
    await callout.respond(response.encode())


async def _admit(request: Claims, database: Database, issuer: Issuer) -> str:
    token = Token.parse(request["connect_opts"].get("auth_token", ""))
    await authenticate(database, token)
    user = User(token.workspace, token.key)
    return issuer.sign(
        "user",
        user.permissions,
        sub=request["user_nkey"],
        aud=CLIENTS_ACCOUNT,
        name=user.name,
        # Clients that connected together, as after a restart, must not all expire together.
        exp=int(time.time()) + random.randint(math.ceil(USER_SECONDS / 2), USER_SECONDS),
    )
