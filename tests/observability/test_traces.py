"""One trace from a caller to the session that its command launches."""

import asyncio
import json
import secrets
import subprocess
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider

from taskloom import Internal
from taskloom.tracing import current_traceparent
from tests.dispatch.site import Site
from tests.observability.watching import logged
from tests.support import eventually
from tests.support.calling import caller
from tests.support.environment import clean_environment
from tests.support.shell import Shell
from tests.support.wire import request

GATEWAY, WRITER, DISPATCHER = (
    "taskloom-auth-reader-gateway",
    "taskloom-writer",
    "taskloom-dispatcher",
)
SHOW_TRACE = '$LOOM whoami; echo "$TRACEPARENT" > trace; mv trace "$SEEN/$TASKLOOM_TASK"'

tracer = TracerProvider().get_tracer("caller")


def new_traceparent(flags="01"):
    return f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-{flags}"


async def traceparents(loom):
    return {event.subject: event.traceparent for event in (await loom.list_events()).events}


async def test_a_trace_runs_from_a_request_to_its_session_and_from_a_completion_to_the_next(
    stack, team, collector, tmp_path
):
    creating, completing = new_traceparent(), new_traceparent()
    async with Site.open(team, tmp_path) as site, caller(stack, team.token) as api:
        site.agent(script=SHOW_TRACE)
        await site.dispatch()
        await team.admin.create("First", id="first")
        await team.admin.claim("first", start=True)
        for task in ({"id": "free"}, {"id": "bound", "depends_on": ["first"]}):
            fields = {"title": "Traced", "assigned_to": "fixer", **task}
            await api.post("/v1/tasks", json=fields, headers={"traceparent": creating})
        await api.post("/v1/tasks/first/complete", headers={"traceparent": completing})

        async def ancestry(task, root):
            await eventually((site.seen / task).exists)
            return await collector.ancestry((site.seen / task).read_text().strip(), root)

        assert await ancestry("free", creating) == [
            (GATEWAY, "POST /v1/tasks"),
            (WRITER, "task.create"),
            (DISPATCHER, "launch start"),
        ]
        start = (site.seen / "free").read_text().split("-")[2]
        await eventually(
            lambda: (
                {"launch.reserve", "POST /v1/queries"}
                <= {s.name for s in collector.spans if s.parent == start}
            )
        )
        assert await ancestry("bound", completing) == [
            (GATEWAY, "POST /v1/tasks/{task}/complete"),
            (WRITER, "task.complete"),
            (DISPATCHER, "launch start"),
        ]


async def test_concurrent_calls_of_the_client_each_pass_on_their_own_span(loom, collector):
    async def create(task):
        with tracer.start_as_current_span(task):
            await loom.create(task, id=task)
            return current_traceparent()

    a, b, _ = await asyncio.gather(create("a"), create("b"), loom.create("Untraced", id="c"))

    carried = await traceparents(loom)
    assert await collector.ancestry(carried["a"], a) == [(WRITER, "task.create")]
    assert await collector.ancestry(carried["b"], b) == [(WRITER, "task.create")]
    assert carried["c"] is None


async def test_the_command_line_joins_the_trace_in_its_environment(team, collector):
    root = new_traceparent()

    await Shell(team.env).setting(TRACEPARENT=root).ok("add Traced")
    await Shell(team.env).setting(TRACEPARENT="not\none").ok("add Fresh")

    chain = await collector.ancestry((await traceparents(team.admin))["T-1"], root)
    assert chain == [(GATEWAY, "POST /v1/commands"), (WRITER, "task.create")]


async def test_an_mcp_call_joins_the_trace_of_its_request(stack, team, collector):
    root = new_traceparent()
    call = {"name": "create_task", "arguments": {"title": "Traced"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    headers = {"traceparent": root, "Accept": "application/json, text/event-stream"}

    async with caller(stack, team.token) as api:
        (await api.post("/mcp", json=message, headers=headers)).raise_for_status()

    chain = await collector.ancestry((await traceparents(team.admin))["T-1"], root)
    assert chain == [(GATEWAY, "POST /mcp"), (WRITER, "task.create")]


@pytest.mark.parametrize(
    ("name", "value", "is_traced"),
    [
        ("Traceparent", new_traceparent(), True),
        ("traceparent", new_traceparent(flags="00"), False),
        ("traceparent", "nonsense", False),
    ],
    ids=["any case", "not sampled", "malformed"],
)
async def test_a_header_on_a_plain_message(wire, loom, name, value, is_traced):
    body = json.dumps(request("task.create", title="Plain")).encode()

    await wire.nats.publish(wire.subject("commands"), body, headers={name: value})

    assert (await wire.receive())["ok"]
    assert ((await traceparents(loom))["T-1"] is not None) == is_traced


async def test_a_span_holds_no_text_of_the_caller(stack, team, collector):
    root = new_traceparent()
    async with caller(stack, team.token) as api:
        await api.get("/v1/tasks?search=merger", headers={"traceparent": root})

    [span] = await eventually(lambda: [s for s in collector.spans if s.trace in root])
    assert "/v1/tasks" in span.text
    assert "merger" not in span.text
    assert team.token not in span.text


async def test_a_failure_marks_its_span_and_its_log_line_names_the_trace(
    stack, loom, collector, poison
):
    with tracer.start_as_current_span("caller"):
        root = current_traceparent()
        with pytest.raises(Internal):
            await loom.create("Poison", tags=["poison"])

    [span] = await eventually(lambda: [s for s in collector.spans if s.trace in root])
    assert "STATUS_CODE_ERROR" in span.text
    await eventually(
        lambda: span.trace in {line.get("trace_id") for line in logged(stack, "writer")}
    )


def test_without_a_collector_neither_the_client_nor_the_writer_imports_opentelemetry():
    program = """
import sys, taskloom.client, taskloom_services.local.serve, taskloom_services.writer.service
from taskloom_services.foundation import tracing
with tracing.exporting("test"), tracing.span("step", "00-" + "1" * 32 + "-" + "1" * 16 + "-01"):
    print(tracing.environment(), [name for name in sys.modules if "opentelemetry.trace" in name])
"""
    env = clean_environment(OTEL_TRACES_EXPORTER="", OTEL_EXPORTER_OTLP_ENDPOINT="")

    assert subprocess.check_output([sys.executable, "-c", program], env=env) == b"{} []\n"
