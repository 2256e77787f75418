"""Every request, from every kind of caller, through every interface."""

import asyncio
import contextlib
from typing import Any, NamedTuple

import pytest

from taskloom import Client
from taskloom.messages import COMMANDS, QUERIES
from taskloom_services.gateway.mcp.tools import TOOLS
from taskloom_services.local.checks import nats_connection
from tests.matrix.interfaces import INTERFACES, Mcp, Way
from tests.matrix.scene import PATCH, SAID, SECRET, Scene
from tests.matrix.table import CALLERS, ROWS

each_interface = pytest.mark.parametrize("interface", INTERFACES, indirect=True)


class Attempt(NamedTuple):
    way: Way
    token: str
    fields: dict[str, Any]
    expected: str


@pytest.fixture(scope="module")
async def open_scene(stack):
    async with (
        nats_connection(stack.services_nats_url) as nats,
        Client.connect(stack.nats_url, stack.token) as operator,
    ):
        yield lambda: Scene.open(nats, operator)


@pytest.fixture(scope="module")
async def other_workspace(open_scene):
    async with open_scene() as scene:
        yield scene


@pytest.fixture
async def scene(open_scene):
    async with open_scene() as scene:
        await scene.hire_agents()
        yield scene


@pytest.fixture
async def interface(request, stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with contextlib.AsyncExitStack() as exits:
        yield request.param(stack, exits)


async def prepare(scene, other_workspace, caller, way, expected):
    """So that nothing but who the caller is can stand in the request's way."""
    row = way.row
    changes = expected == "ok" and row.given != "history"
    if caller in ("session", "reviewing session"):
        make = scene.session_at_work if caller == "session" else scene.session_in_review
        make = scene.launched if changes and row.given == "pending" else make
        session = await (make() if changes else scene.once(make))
        token = session["token"]
        own_task = {"key": "any"} | session
        given = own_task if row.is_command else await scene.once(getattr(scene, row.given))
    else:
        make = getattr(scene, row.given)
        given = await (make() if changes else scene.once(make))
        token = await token_of(scene, other_workspace, caller, row)
    return Attempt(way, token, await scene.fill(way.fields, given), expected)


async def token_of(scene, other_workspace, caller, row):
    is_a_dispatchers = row.is_command and row.expected["dispatcher"] == "ok"
    strongest = "dispatcher" if is_a_dispatchers else "admin"
    match caller:
        case "session elsewhere":
            return (await scene.once(scene.session_at_work))["token"]
        case "revoked":
            return await scene.once(scene.new_key, "ada", strongest)
        case "outsider":
            return other_workspace.tokens[strongest]
    return scene.tokens[caller]


@each_interface
@pytest.mark.parametrize("caller", CALLERS.values())
async def test_each_caller_can_do_exactly_what_is_promised(
    scene, other_workspace, interface, caller
):
    attempts = await asyncio.gather(
        *(
            prepare(scene, other_workspace, caller, way, interface.expected(way, caller))
            for way in interface.ways
        )
    )
    tokens = list({each.token for each in attempts})
    opened = await asyncio.gather(*map(interface.connect, tokens))
    connections = dict(zip(tokens, opened, strict=True))
    if caller == "revoked":
        for token in tokens:
            await scene.revoke(token)
            connections[token] = await interface.after_revocation(connections[token], token)

    async def answers_to(chosen):
        answers = [await interface.send(connections[a.token], a.way, a.fields) for a in chosen]
        wrong = [
            f"{each.way} should be {each.expected}: {answer.shown[:400]}"
            for each, answer in zip(chosen, answers, strict=True)
            if answer.outcome != each.expected
        ]
        assert not wrong, "\n".join(wrong)
        return answers

    shut_out = [each for each in attempts if each.expected != "ok" or caller == "outsider"]
    before = await scene.everything()
    assert [each.shown for each in await answers_to(shut_out) if SECRET in each.shown] == []
    assert await scene.everything() == before

    if allowed := [each for each in attempts if each not in shut_out]:
        assert any(SECRET in each.shown for each in await answers_to(allowed))


@each_interface
async def test_of_the_first_workspace_only_an_admin_creates_workspaces(stack, scene, interface):
    roles = ["viewer", "worker", "manager", "dispatcher", "admin"]
    async with Client.connect(stack.nats_url, stack.token) as operator:
        keys = [await operator.create_key(f"first-{role}", role) for role in roles]
    connections = [await interface.connect(key.token) for key in keys]

    for way in (way for way in interface.ways if way.request == "workspace.create"):
        fields = await scene.fill(way.row.fields, {})
        answers = [await interface.send(each, way, dict(fields)) for each in connections]

        assert [each.outcome for each in answers] == ["FORBIDDEN"] * 4 + ["ok"]


async def test_a_viewer_reads_the_patch_and_the_transcript_of_a_session(stack, scene):
    task = (await scene.history())["task"]

    async with Client.connect(stack.nats_url, scene.tokens["viewer"]) as viewer:
        log = await viewer.list_events(task=task, event_type=["task.committed"])
        transcript = await viewer.list_transcript(task)

    assert [event.data["patch"] for event in log.events] == [PATCH]
    assert [entry.text for entry in transcript.entries] == [SAID]


def test_every_request_has_a_row():
    assert {name for name, row in ROWS.items() if row.is_command} == COMMANDS.models.keys()
    assert {name for name, row in ROWS.items() if not row.is_command} == QUERIES.models.keys()


def test_every_tool_is_tried():
    assert {way.how[0] for way in Mcp.ways} >= TOOLS.keys()
