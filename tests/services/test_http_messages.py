"""`/v1/commands` and `/v1/queries`."""

import asyncio
import json

import pytest

from taskloom import Client, limits
from taskloom.tokens import Token
from tests.support import eventually
from tests.support.steps import add, history, listed
from tests.support.wire import outcome, outcomes, request


async def post(http, route, message):
    response = await http.post(f"/v1/{route}", content=json.dumps(message))
    assert response.status_code == 200
    return response.json()


async def test_a_command_and_a_query_are_answered_as_on_nats(http, wire):
    create, get = request("task.create", task="job", title="Job"), request("task.get", task="job")

    assert await post(http, "commands", create) == await wire.send(create)
    assert await post(http, "queries", get) == await wire.send(get, "queries")


async def test_an_array_is_applied_in_order_and_a_bad_command_hurts_nobody(http):
    create = request("task.create", task="job", title="Job")
    commands = [
        create,
        7,
        {"type": "task.create", "title": "No id"},
        request("task.create", title="\ud800"),
        request("task.claim", task="job", deadline=[]),
        request("task.claim_next", wait_seconds="soon"),
        create,
        create | {"title": "Other"},
        request("task.claim", task="job"),
    ]

    replies = await post(http, "commands", commands)

    assert outcomes(replies) == ["ok", *["INVALID_COMMAND"] * 5, "ok", "IDEMPOTENCY_CONFLICT", "ok"]


async def test_queries_in_an_array_are_answered_in_order_even_under_one_id(http, loom):
    await add(loom, "job")
    queries = [request("task.get", id="1", task=task) for task in ("ghost", "job")]

    replies = await post(http, "queries", [*queries, None])

    assert outcomes(replies) == ["TASK_NOT_FOUND", "ok", "INVALID_COMMAND"]
    assert [reply["id"] for reply in replies] == ["1", "1", None]


@pytest.mark.parametrize("route", ["commands", "queries"])
async def test_an_empty_array_is_answered_with_one(http, route):
    assert await post(http, route, []) == []


async def test_callers_that_repeat_one_id_at_once_all_get_its_one_outcome(http, loom):
    create = request("task.create", title="Once")

    replies = await asyncio.gather(*(post(http, "commands", create) for _ in range(5)))

    assert replies == [replies[0]] * 5
    assert await listed(loom) == ["T-1"]


async def test_a_repeated_claim_gets_its_first_outcome(http, loom):
    await add(loom, "a", "b")
    claim = request("task.claim_next", wait_seconds=5)

    assert await post(http, "commands", claim) == await post(http, "commands", claim)


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        pytest.param(b"{", 422, "INVALID_COMMAND", id="not JSON"),
        pytest.param(b" " * (limits.MESSAGE_BYTES + 1), 413, "LIMIT_EXCEEDED", id="too large"),
        pytest.param(json.dumps([{}] * 1001), 413, "LIMIT_EXCEEDED", id="too many"),
    ],
)
async def test_an_unreadable_body_is_a_problem(http, body, status, code):
    response = await http.post("/v1/commands", content=body)

    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.headers["content-type"] == "application/problem+json"


@pytest.mark.parametrize("route", ["commands", "queries"])
async def test_a_missing_wrong_or_revoked_token_is_unauthenticated(http, team, loom, route):
    revoked = Token.parse(await team.token_for("ada"))
    await loom.revoke_key(revoked.key)
    wrong = Token.parse(team.token)._replace(secret="x" * 43)

    for header in ("", "Bearer nonsense", f"Bearer {wrong.text}", f"Bearer {revoked.text}"):
        response = await http.post(f"/v1/{route}", json=[], headers={"Authorization": header})

        assert (response.status_code, response.json()["code"]) == (401, "UNAUTHENTICATED")


async def test_the_role_of_the_token_counts(http, team):
    http.headers["Authorization"] = f"Bearer {await team.token_for('vic', 'viewer')}"

    assert outcome(await post(http, "queries", request("task.list"))) == "ok"
    assert outcome(await post(http, "queries", request("key.list"))) == "FORBIDDEN"
    assert outcome(await post(http, "commands", request("task.create", title="x"))) == "FORBIDDEN"


async def start_waiting_claim(http, loom, **options):
    """The message's first command shows when its second has reached the writer."""
    marker = request("task.create", task="marker", title="Marker", kind="project")
    claim = request("task.claim_next", wait_seconds=60, **options)
    waiting = asyncio.create_task(post(http, "commands", [marker, claim]))
    await eventually(lambda: listed(loom))
    return waiting


@pytest.mark.parametrize("lease", [60, None], ids=["leased", "unleased"])
async def test_a_claim_waits_for_a_task(http, loom, lease):
    waiting = await start_waiting_claim(http, loom, lease_seconds=lease)

    await add(loom, "job")

    assert [task["id"] for task in (await waiting)[1]["result"]["tasks"]] == ["job"]


@pytest.mark.parametrize("lease", [60, None], ids=["leased", "unleased"])
async def test_a_caller_that_disconnects_wins_nothing(http, loom, lease):
    waiting = await start_waiting_claim(http, loom, lease_seconds=lease)
    waiting.cancel()
    await asyncio.wait([waiting])
    await post(http, "commands", request("workspace.configure"))

    await add(loom, "job")
    await post(http, "commands", request("workspace.configure"))

    assert await history(loom, "job") == ["created"]


async def test_a_client_finds_nats_through_the_gateway(stack, team):
    async with Client.connect(stack.url, team.token) as client:
        assert (await client.info()).workspace == team.workspace
