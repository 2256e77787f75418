"""What the writer makes of a message: arrays, bad commands, dead letters and limits."""

import pytest

from taskloom import Forbidden, LimitExceeded, limits
from tests.support import eventually
from tests.support.steps import add, listed, plan
from tests.support.wire import outcome, outcomes, request

LONGEST_TEXT = "x" * limits.TEXT_BYTES


async def test_an_array_is_applied_in_order_and_each_command_stands_alone(wire):
    commands = [
        request("task.claim", task="job"),
        request("task.create", task="job", title="Job"),
        request("task.complete", task="job"),
        request("task.claim", task="job", start=True),
        request("task.complete", task="job"),
    ]

    replies = await wire.send(commands)

    assert [reply["id"] for reply in replies] == [command["id"] for command in commands]
    assert outcomes(replies) == ["TASK_NOT_FOUND", "ok", "INVALID_TRANSITION", "ok", "ok"]
    assert [reply["result"]["task"]["version"] for reply in replies if reply["ok"]] == [1, 2, 3]


@pytest.mark.parametrize("kind", ["commands", "queries"])
async def test_an_empty_array_is_answered_with_one(wire, kind):
    assert await wire.send([], kind) == []


BAD_COMMANDS = {
    "NUL": (request("task.create", title="a\0b"), "INVALID_COMMAND"),
    "NUL in a key": (request("task.create", title="x", metadata={"\0": 1}), "INVALID_COMMAND"),
    "NUL in the id": (request("task.create", title="x", id="\0"), "INVALID_COMMAND"),
    "lone surrogate": (request("task.create", title="\ud800"), "INVALID_COMMAND"),
    "surrogate in the id": (request("task.create", title="x", id="\ud800"), "INVALID_COMMAND"),
    "surrogate as the type": (request("\ud800"), "INVALID_COMMAND"),
    "unknown field": (request("task.create", title="x", colour="red"), "INVALID_COMMAND"),
    "unknown type": (request("task.explode"), "INVALID_COMMAND"),
    "no id": ({"type": "task.create", "title": "x"}, "INVALID_COMMAND"),
    "not an object": (7, "INVALID_COMMAND"),
    "huge number": (request("task.claim", task="T-1", attempt=10**30), "INVALID_COMMAND"),
    "NaN": (request("task.create", title="x", timeout_minutes=float("nan")), "INVALID_COMMAND"),
    "far date": (
        request("task.create", title="x", due="9999-12-31T23:59:59-23:00"),
        "INVALID_COMMAND",
    ),
    "long text": (
        request("task.create", title="x", description=LONGEST_TEXT + "x"),
        "LIMIT_EXCEEDED",
    ),
    "many edges": (
        request("task.create", title="x", depends_on=[str(n) for n in range(1001)]),
        "LIMIT_EXCEEDED",
    ),
    "large plan": (
        request("project.create", title="x", tasks=[{"title": "x"}] * (limits.PROJECT_TASKS + 1)),
        "LIMIT_EXCEEDED",
    ),
    "the clock's": (request("task.tick", task="T-1"), "FORBIDDEN"),
}


@pytest.mark.parametrize("name", BAD_COMMANDS)
async def test_one_bad_command_hurts_nobody(wire, loom, name):
    bad, code = BAD_COMMANDS[name]
    before, after = (request("task.create", title=title) for title in ("Before", "After"))

    assert outcomes(await wire.send([before, bad, after])) == ["ok", code, "ok"]
    assert await listed(loom) == ["T-1", "T-2"]


UNREADABLE = {
    "empty": (b"", "INVALID_COMMAND"),
    "cut short": (b'{"id": "1", "type": "task.cre', "INVALID_COMMAND"),
    "not UTF-8": (b'"\xff"', "INVALID_COMMAND"),
    "too deep": (b"[" * 100_000, "INVALID_COMMAND"),
    "too many": (b"[" + b"{}," * limits.MESSAGE_REQUESTS + b"{}]", "LIMIT_EXCEEDED"),
    "too large": (b" " * limits.MESSAGE_BYTES + b"{}", "LIMIT_EXCEEDED"),
}


@pytest.mark.parametrize("name", UNREADABLE)
async def test_an_unreadable_message_is_answered_and_kept_as_a_dead_letter(wire, loom, name):
    body, code = UNREADABLE[name]

    reply = await wire.send(body)

    assert (reply["id"], outcome(reply)) == (None, code)
    [letter] = await eventually(loom.list_dead_letters)
    assert (letter.key, letter.size) == (wire.key, len(body))
    assert letter.reason == reply["error"]["message"]
    assert (await loom.create("Life goes on")).id == "T-1"


@pytest.mark.parametrize("name", UNREADABLE)
async def test_an_unreadable_query_is_answered(wire, name):
    body, code = UNREADABLE[name]

    assert outcome(await wire.send(body, "queries")) == code


async def test_only_an_admin_lists_dead_letters(team):
    manager = await team.join("max", "manager")

    with pytest.raises(Forbidden):
        await manager.list_dead_letters()


async def test_a_request_at_each_limit_is_accepted(wire, loom):
    creates = [request("task.create", title="x") for _ in range(limits.MESSAGE_REQUESTS)]
    assert set(outcomes(await wire.send(creates))) == {"ok"}

    task = await loom.create(
        "é" * limits.TITLE_CHARACTERS,
        description=LONGEST_TEXT,
        depends_on=[f"T-{n + 1}" for n in range(limits.TASK_DEPENDENCIES)],
    )

    assert await loom.get(task.id) == task


async def test_projects_nest_only_to_their_limit(loom):
    await plan(loom, "level-1")
    for level in range(1, limits.PROJECT_DEPTH):
        await plan(loom, f"level-{level + 1}", parent=f"level-{level}")

    with pytest.raises(LimitExceeded):
        await plan(loom, "too-deep", parent=f"level-{limits.PROJECT_DEPTH}")


@pytest.mark.parametrize(
    ("kind", "name", "fields"),
    [("commands", "task.note", {"text": "Hello"}), ("queries", "task.get", {})],
)
async def test_replies_too_large_for_one_message_come_in_parts(wire, loom, kind, name, fields):
    await add(loom, "large", description=LONGEST_TEXT, context_notes=LONGEST_TEXT)
    count = limits.TRANSPORT_BYTES // (2 * limits.TEXT_BYTES) + 1
    requests = [request(name, task="large", **fields) for _ in range(count)]

    replies = await wire.send(requests, kind)
    assert len(replies) < count
    while len(replies) < count:
        replies += await wire.receive()

    assert [(each["id"], each["ok"]) for each in replies] == [(r["id"], True) for r in requests]


async def test_two_commands_in_one_batch_cannot_close_a_cycle_together(wire, loom):
    await add(loom, "a", "b")

    replies = await wire.send(
        [
            request("task.depend", task="a", depends_on=["b"]),
            request("task.depend", task="b", depends_on=["a"]),
        ]
    )

    assert outcomes(replies) == ["ok", "DEPENDENCY_CYCLE"]
    assert await listed(loom, ready=True) == ["b"]
