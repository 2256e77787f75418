"""The resource routes do what the messages do."""

import asyncio
from collections import Counter

import pytest

from taskloom.messages import COMMANDS, QUERIES
from taskloom.tokens import Token
from taskloom_services.gateway.http.routes import ROUTES
from taskloom_services.gateway.schemas import public
from tests.support.calling import caller, problem, refusal


def test_every_request_that_a_client_may_send_has_a_route():
    assert {route.type for route in ROUTES} == {*public(COMMANDS), *public(QUERIES)}


async def test_a_created_task_is_at_its_location_as_the_message_shows_it(api):
    created = await api.post("/v1/tasks", json={"id": "login", "title": "Fix login"})
    read = await api.get(created.headers["location"])
    query = {"id": "q", "type": "task.get", "task": "login"}
    reply = (await api.post("/v1/queries", json=query)).json()

    assert (created.status_code, created.headers["location"]) == (201, "/v1/tasks/login")
    assert created.json() == read.json() == reply["result"]
    assert (read.headers["etag"], read.headers["taskloom-seq"]) == ('"1"', str(reply["seq"]))


@pytest.mark.parametrize("path", ["/v1/tasks/T-1", "/v1/events"])
async def test_head_gives_the_headers_alone(api, loom, path):
    await loom.create("Fix login")

    response = await api.head(path)

    assert (response.status_code, response.content) == (200, b"")
    assert response.headers["taskloom-seq"] == "1"


async def test_verbs_take_a_task_through_its_life_and_need_no_body(api, ada, loom):
    await loom.create("Fix login", review_required=True)
    steps = [
        (ada, "claim", None, "claimed"),
        (ada, "heartbeat", None, "claimed"),
        (ada, "release", None, "pending"),
        (api, "block", {"reason": "Not yet"}, "blocked"),
        (api, "unblock", None, "pending"),
        (ada, "claim", None, "claimed"),
        (ada, "start", None, "in_progress"),
        (ada, "fail", {"reason": "Flaky"}, "failed"),
        (ada, "retry", None, "pending"),
        (ada, "claim", {"start": True}, "in_progress"),
        (ada, "submit", None, "in_review"),
        (api, "reject", {"feedback": "Add a test"}, "in_progress"),
        (ada, "complete", {"summary": "Added"}, "in_review"),
        (api, "approve", None, "completed"),
        (api, "reopen", None, "pending"),
        (api, "cancel", None, "cancelled"),
        (api, "reactivate", None, "pending"),
    ]
    for client, verb, body, status in steps:
        response = await client.post(f"/v1/tasks/T-1/{verb}", json=body)
        assert (verb, response.json()["task"]["status"]) == (verb, status)


async def test_patch_takes_fields_an_assignment_and_a_status(api, ada, loom):
    await loom.create("Fix login")

    assigned = await api.patch("/v1/tasks/T-1", json={"priority": "high", "assigned_to": "ada"})
    started = await ada.patch("/v1/tasks/T-1", json={"status": "in_progress"})

    assert assigned.json()["task"]["assigned_to"] == "ada"
    task = started.json()["task"]
    assert (task["status"], task["priority"]) == ("in_progress", "high")


async def test_one_of_many_changes_to_the_same_version_wins(api, loom):
    await loom.create("Fix login")
    current = {"If-Match": (await api.get("/v1/tasks/T-1")).headers["etag"]}

    changes = (api.patch("/v1/tasks/T-1", json={"title": t}, headers=current) for t in "abcde")
    responses = await asyncio.gather(*changes)

    assert Counter(response.status_code for response in responses) == {200: 1, 409: 4}
    assert {problem(each)["code"] for each in responses if each.is_error} == {"VERSION_CONFLICT"}


async def test_a_repeated_idempotency_key_gets_the_first_answer(api, loom):
    once = {"Idempotency-Key": "first"}

    first = await api.post("/v1/tasks", json={"title": "One"}, headers=once)
    again = await api.post("/v1/tasks", json={"title": "One"}, headers=once)
    other = await api.post("/v1/tasks", json={"title": "Two"}, headers=once)

    assert (again.status_code, again.json()) == (201, first.json())
    assert refusal(other) == (409, "IDEMPOTENCY_CONFLICT")
    assert (await loom.list()).total == 1


async def test_the_cursor_pages_through_every_task(api, loom):
    for number in range(5):
        await loom.create(f"Task {number}")

    pages = [(await api.get("/v1/tasks?limit=2")).json()]
    while cursor := pages[-1]["cursor"]:
        pages.append((await api.get("/v1/tasks", params={"limit": 2, "cursor": cursor})).json())

    ids = [[task["id"] for task in page["tasks"]] for page in pages]
    assert ids == [["T-1", "T-2"], ["T-3", "T-4"], ["T-5"]]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("priority=high,low", ["T-1", "T-2"]),
        ("priority=high&priority=low&status=todo", ["T-1"]),
        ("ready=false", ["T-2"]),
        ("tags=a,b", ["T-1"]),
        ("search=404", ["T-3"]),
    ],
)
async def test_a_query_string_filters_a_list(api, loom, query, ids):
    await loom.create("First", priority="high", tags=["a,b"])
    await loom.create("Second", priority="low", depends_on=["T-1"])
    await loom.create("The 404 page")

    assert [task["id"] for task in (await api.get(f"/v1/tasks?{query}")).json()["tasks"]] == ids


async def test_dependencies_are_added_explained_and_removed(api, loom):
    await loom.create("Schema")
    await loom.create("API")

    added = await api.post("/v1/tasks/T-2/dependencies", json={"depends_on": ["T-1"]})
    why = await api.get("/v1/tasks/T-2/why")
    removed = await api.delete("/v1/tasks/T-2/dependencies?depends_on=T-1")

    assert added.json()["task"]["blocked_by"] == ["T-1"]
    assert [cause["task"] for cause in why.json()["causes"]] == ["T-1"]
    assert removed.json()["task"]["status"] == "pending"


async def test_a_note_is_listed_and_briefed(api, loom):
    await loom.create("Fix login")

    added = await api.post("/v1/tasks/T-1/notes", json={"text": "It is the cookie"})

    [note] = (await api.get(added.headers["location"])).json()["notes"]
    assert note["text"] == "It is the cookie"
    assert note["text"] in (await api.get("/v1/tasks/T-1/brief")).json()["text"]


async def test_a_project_is_created_extended_and_summed_up(api, loom):
    await loom.create("Outside")
    plan = {"id": "launch", "title": "Launch", "tasks": [{"title": "Build"}]}
    project = (await api.post("/v1/projects", json=plan)).headers["location"]

    await api.post(f"{project}/tasks", json={"tasks": [{"title": "Ship"}]})

    assert (await api.get(project)).json()["total"] == 2
    assert (await api.get(f"{project}/tasks")).json()["total"] == 2
    assert [each["id"] for each in (await api.get("/v1/projects")).json()["tasks"]] == ["launch"]


async def test_waits_end_when_what_they_wait_for_happens(api, ada, loom):
    await loom.create("First")
    await loom.create("Second", depends_on=["T-1"])
    await loom.claim("T-1", start=True)

    claimed, waited, _ = await asyncio.gather(
        ada.post("/v1/tasks/claim-next", json={"wait_seconds": 20}),
        api.get("/v1/tasks/T-2/wait?status=claimed&wait_seconds=20"),
        loom.complete("T-1"),
    )

    assert [task["id"] for task in claimed.json()["tasks"]] == ["T-2"]
    assert waited.json()["timed_out"] is False


async def test_a_wait_of_the_default_length_holds_no_other_query_up(loom):
    await loom.create("Fix login")

    async def read_then_cancel():
        await loom.get("T-1")
        await loom.cancel("T-1")

    waited, _ = await asyncio.gather(loom.query("task.wait", task="T-1"), read_then_cancel())

    assert waited["timed_out"] is False


async def test_a_wait_that_runs_out_is_a_result(api, loom):
    await loom.create("Fix login")

    assert (await api.get("/v1/tasks/T-1/wait?wait_seconds=0.01")).json()["timed_out"] is True


async def test_a_key_works_until_it_is_deleted(api, stack, team):
    token = Token.generate(team.workspace)
    key = {"actor": "lin", "role": "viewer", "secret_hash": token.secret_hash}
    created = await api.post("/v1/keys", json=key)

    async with caller(stack, token.text) as lin:
        assert (await lin.get("/v1/workspace")).json()["caller"]["actor"] == "lin"
        await api.delete(created.headers["location"])
        assert refusal(await lin.get("/v1/workspace")) == (401, "UNAUTHENTICATED")


async def test_another_workspaces_task_does_not_exist(loom, stack):
    await loom.create("Secret", task="secret")

    async with stack.team() as others, caller(stack, others.token) as outsider:
        assert refusal(await outsider.get("/v1/tasks/secret")) == (404, "TASK_NOT_FOUND")


async def test_a_sparse_reply_still_has_its_entity_tag(api):
    created = await api.post("/v1/tasks", json={"title": "Fix login", "sparse": True})

    assert (created.status_code, created.headers["etag"]) == (201, '"1"')
    assert "description" not in created.json()["task"]
