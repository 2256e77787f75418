"""Every error is a problem document that says what to do next."""

import asyncio

import httpx
import pytest
from fastapi import FastAPI

from taskloom import limits
from taskloom_services.gateway.http.problems import answer_errors_as_problems
from tests.support.calling import metric, problem, refusal

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


async def test_a_refusal_has_its_codes_status(ada, loom):
    await loom.create("Fix login")
    cases = [
        ("GET /v1/nothing", {}, 404, "NOT_FOUND"),
        ("POST /v1/tasks/T-1/tick", {}, 404, "NOT_FOUND"),
        ("GET /v1/tasks/T-9", {}, 404, "TASK_NOT_FOUND"),
        ("GET /v1/tasks/T-9/notes/stream", {}, 404, "TASK_NOT_FOUND"),
        ("PUT /v1/tasks", {}, 405, "METHOD_NOT_ALLOWED"),
        ("GET /v1/events", {"headers": {"Authorization": ""}}, 401, "UNAUTHENTICATED"),
        ("GET /v1/keys", {}, 403, "FORBIDDEN"),
        ("POST /v1/tasks/T-1/complete", {}, 409, "INVALID_TRANSITION"),
        ("POST /v1/tasks", {"json": {"title": "x" * 501}}, 413, "LIMIT_EXCEEDED"),
        ("POST /v1/tasks", {"content": "title=x", "headers": FORM}, 415, "UNSUPPORTED_MEDIA_TYPE"),
        ("POST /v1/tasks", {"content": "{"}, 422, "INVALID_COMMAND"),
        ("POST /v1/tasks", {"content": b'{"title": "\xff"}'}, 422, "INVALID_COMMAND"),
        ("POST /v1/tasks", {"content": "[" * 100_000}, 422, "INVALID_COMMAND"),
        ("POST /v1/tasks", {"json": []}, 422, "INVALID_COMMAND"),
        ("GET /v1/events?after=99", {}, 422, "INVALID_COMMAND"),
        ("GET /v1/projects/T-1", {}, 422, "NOT_A_PROJECT"),
    ]
    for line, options, status, code in cases:
        response = await ada.request(*line.split(), **options)
        assert (line, *refusal(response)) == (line, status, code)


async def test_a_refusal_names_the_field_as_the_caller_wrote_it(api, loom):
    await loom.create("Fix login")
    cases = [
        ("PATCH /v1/tasks/T-1", {"json": {"status": "nearly"}}, "status"),
        ("PATCH /v1/tasks/T-1", {"json": {"id": "T-2"}}, "id"),
        ("PATCH /v1/tasks/T-1", {"json": {"task": "T-2"}}, "task"),
        ("PATCH /v1/tasks/T-1", {"json": {"type": "task.cancel"}}, "type"),
        ("PATCH /v1/tasks/T-1", {"headers": {"If-Match": "three"}}, "If-Match"),
        ("POST /v1/tasks", {"json": {"id": "a b", "title": "x"}}, "id"),
        ("POST /v1/tasks/T-1/claim", {"headers": {"Idempotency-Key": ""}}, "Idempotency-Key"),
        ("POST /v1/tasks/T-1/fail", {}, "reason"),
        ("GET /v1/tasks?limit=1&limit=2", {}, "limit"),
        ("GET /v1/tasks?colour=red", {}, "colour"),
        ("GET /v1/tasks/T-1/wait?wait_seconds=301", {}, "wait_seconds"),
        ("GET /v1/events?type=task.eaten", {}, "type"),
        ("GET /v1/events", {"headers": {"Last-Event-ID": "latest"}}, "Last-Event-ID"),
    ]
    for line, options, field in cases:
        body = problem(await api.request(*line.split(), **options))
        assert (line, body["status"], body["details"]["field"]) == (line, 422, field)
        assert f"`{field}`" in body["message"]


async def test_a_wrong_method_is_told_all_the_right_ones(api):
    allowed = (await api.delete("/v1/tasks/T-1")).headers["allow"]

    assert set(allowed.split(", ")) == {"GET", "HEAD", "PATCH"}


async def test_a_url_too_long_for_the_parser_is_a_problem_too(api):
    url = api.base_url.copy_with(path="/v1/" + "x" * 40_000, query=b"x" * 40_000)

    response = await api.send(httpx.Request("GET", url))

    assert refusal(response) == (400, "BAD_REQUEST")


@pytest.mark.parametrize("path", ["/v1/tasks", "/v1/commands"])
async def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(api, path):
    reader, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
    writer.write(
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: {api.headers['authorization']}\r\n"
        f"Content-Length: {limits.MESSAGE_BYTES + 1}\r\n\r\n".encode()
    )
    status_line = await reader.readline()
    writer.close()

    assert status_line.split()[1] == b"413"


async def test_a_chunked_body_is_refused_at_the_limit(api):
    async def chunks():
        for _ in range(limits.MESSAGE_BYTES // limits.MIB + 1):
            yield b" " * limits.MIB

    assert refusal(await api.post("/v1/tasks", content=chunks())) == (413, "LIMIT_EXCEEDED")


@pytest.mark.parametrize(
    ("error", "expected"),
    [(KeyError("secret"), (500, "INTERNAL")), (OSError("secret"), (503, "UNAVAILABLE"))],
)
async def test_a_fault_is_a_problem_that_gives_nothing_away(error, expected):
    app = FastAPI()
    answer_errors_as_problems(app)

    @app.get("/")
    async def fail():
        raise error

    transport = httpx.ASGITransport(app, raise_app_exceptions=False)
    async with httpx.AsyncClient(transport=transport) as client:
        response = await client.get("http://localhost/")

    assert refusal(response) == expected
    assert "secret" not in response.text


async def test_metrics_count_by_template_and_code_and_name_no_workspace(api, team):
    route = {"method": "GET", "route": "/v1/tasks/{task}"}

    async def counts():
        return (
            await metric(api, "taskloom_http_requests_total", **route, status="404"),
            await metric(api, "taskloom_http_request_seconds_count", **route),
            await metric(api, "taskloom_http_refusals_total", code="TASK_NOT_FOUND"),
        )

    before = await counts()
    await api.get("/v1/tasks/confidential")
    await api.get("/confidential")

    assert await counts() == tuple(count + 1 for count in before)
    shown = (await api.get("/metrics")).text
    assert "confidential" not in shown
    assert team.workspace not in shown


async def test_a_request_meant_for_another_workspace_does_nothing(api, loom):
    def create(workspace):
        headers = {"Taskloom-Workspace": workspace}
        return api.post("/v1/tasks", json={"title": workspace}, headers=headers)

    assert (await create("elsewhere")).status_code == 401
    assert (await create(loom.workspace)).status_code == 201
    assert [task.title for task in (await loom.list()).tasks] == [loom.workspace]
