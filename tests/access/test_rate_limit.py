import asyncio

import pytest

from taskloom.connection import Connection
from taskloom.errors import LimitExceeded
from taskloom.tokens import Token
from taskloom_services.cli.gateway import Gateway
from taskloom_services.gateway.rate_limit import BURST_SECONDS, RateLimit
from tests.support import eventually


@pytest.mark.parametrize("per_second", [0.125, 1, 8])
def test_a_key_may_burst_and_is_then_told_how_long_to_wait(per_second):
    limit = RateLimit(per_second)
    for _ in range(max(1, int(per_second * BURST_SECONDS))):
        limit.spend("ada", now=0)

    with pytest.raises(LimitExceeded) as refused:
        limit.spend("ada", now=0)

    assert refused.value.details == {"retry_after_seconds": 1 / per_second}
    limit.spend("ada", now=1 / per_second)


def test_keys_that_have_gone_quiet_take_no_memory():
    limit = RateLimit(1)
    for second in range(1000):
        limit.spend("steady", now=second)
        limit.spend(second, now=second)

    assert len(limit) == 2


def test_zero_is_no_limit():
    limit = RateLimit(0)
    limit.spend("ada", now=0)

    assert len(limit) == 0


async def exhaust(ask, token):
    async def a_refusal():
        responses = await asyncio.gather(*(ask(token) for _ in range(20)))
        return next((each for each in responses if each.status_code != 200), None)

    return await eventually(a_refusal)


async def test_a_key_over_its_limit_is_refused_and_others_are_not(ask, team):
    refused = await exhaust(ask, await team.token_for("busy"))

    assert (refused.status_code, refused.json()["code"]) == (429, "LIMIT_EXCEEDED")
    assert refused.json()["details"]["retry_after_seconds"] > 0
    assert (await ask(team.token)).status_code == 200


async def test_wrong_secrets_do_not_use_up_a_keys_requests(ask, team):
    wrong = Token.parse(team.token)._replace(secret="a" * 43).text

    statuses = {(await ask(wrong)).status_code for _ in range(80)}

    assert statuses == {401}
    assert (await ask(team.token)).status_code == 200


async def test_the_command_line_waits_its_turn(ask, team, stack):
    gateway = Gateway(Connection(stack.url, team.token))
    await exhaust(ask, team.token)

    creating = (asyncio.to_thread(gateway.command, "task.create", title="x") for _ in range(6))
    await asyncio.gather(*creating)

    assert (await team.admin.list()).total == 6
