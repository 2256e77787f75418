"""Who may reach `/mcp`, and what becomes of a caller that leaves."""

import asyncio

import httpx
import pytest

from taskloom_services.foundation.settings import Settings
from taskloom_services.local.ports import LOOPBACK, free_port, http_url
from tests.support import eventually

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
WAIT = PING | {
    "method": "tools/call",
    "params": {"name": "next_task", "arguments": {"wait_seconds": 50}},
}
CANCEL = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
GREETING = PING | {
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


async def post(url, token, message=PING, **headers):
    headers |= {"Accept": "application/json, text/event-stream"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    async with httpx.AsyncClient(timeout=60) as http:
        return await http.post(f"{url}/mcp", json=message, headers=headers)


@pytest.fixture(scope="module")
async def public_gateway(stack):
    """A second gateway, which also answers under a public name."""
    port = free_port()
    await stack.start_process("public", "gateway", port=port, allowed_hosts="loom.test")
    url = http_url(LOOPBACK, port)

    async def answers():
        try:
            return await post(url, None)
        except httpx.ConnectError:
            return None

    await eventually(answers)
    yield url
    await stack.stop("public")


@pytest.mark.parametrize("token", [None, "nonsense"])
async def test_a_request_without_a_good_token_is_challenged(stack, token):
    response = await post(stack.url, token)

    assert (response.status_code, response.json()["code"]) == (401, "UNAUTHENTICATED")
    assert response.headers["WWW-Authenticate"].startswith("Bearer")


async def test_a_revoked_key_stops_working_at_once(stack, loom):
    key = await loom.create_key("ada", "worker")
    assert (await post(stack.url, key.token)).status_code == 200

    await loom.revoke_key(key.key)

    assert (await post(stack.url, key.token)).status_code == 401


@pytest.mark.parametrize("header", [{"Host": "loom.test"}, {"Origin": "https://loom.test"}])
async def test_a_public_name_works_only_where_it_is_allowed(stack, public_gateway, header):
    refused = await post(stack.url, stack.token, **header)

    assert refused.status_code == 403
    assert "TASKLOOM_ALLOWED_HOSTS" in refused.json()["hint"]
    assert (await post(public_gateway, stack.token, **header)).status_code == 200


def test_allowed_hosts_are_separated_by_commas(monkeypatch):
    monkeypatch.setenv("TASKLOOM_ALLOWED_HOSTS", "a.test, b.test:8443")

    assert Settings().allowed_hosts == ["a.test", "b.test:8443"]


async def test_a_cancellation_that_reaches_another_gateway_ends_the_wait(
    stack, public_gateway, team, claims_sent
):
    waiting = asyncio.create_task(post(stack.url, team.token, WAIT))
    await eventually(lambda: claims_sent)

    await post(public_gateway, team.token, CANCEL)

    assert (await waiting).json()["result"]["isError"]


async def test_a_cancellation_spares_another_client_with_the_same_key_and_request_id(
    stack, public_gateway, team, loom, claims_sent
):
    greetings = [await post(stack.url, team.token, GREETING) for _ in range(2)]
    clients = [{"Mcp-Session-Id": each.headers["Mcp-Session-Id"]} for each in greetings]
    leaving, staying = (
        asyncio.create_task(post(stack.url, team.token, WAIT, **client)) for client in clients
    )
    await eventually(lambda: len({claim["id"] for claim in claims_sent}) == len(clients))

    await post(public_gateway, team.token, CANCEL, **clients[0])

    assert (await leaving).json()["result"]["isError"]
    task = await loom.create("Late")
    assert (await staying).json()["result"]["structuredContent"]["task_id"] == task.id


async def test_a_caller_that_disconnects_wins_nothing(stack, team, loom, claims_sent):
    waiting = asyncio.create_task(post(stack.url, team.token, WAIT))
    await eventually(lambda: claims_sent)

    waiting.cancel()
    await eventually(lambda: any(claim["deadline"] < "2001" for claim in claims_sent))
    task = await loom.create("Late")

    assert (await loom.claim(task.id)).attempt == 1
