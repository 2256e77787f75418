"""For each limit, input that goes past it."""

import json
from typing import NamedTuple

from taskloom import limits
from tests.support.wire import request

TOO_MUCH, OUT_OF_RANGE = "LIMIT_EXCEEDED", "INVALID_COMMAND"


class Field(NamedTuple):
    """A limit on one field. `request(n)` makes a request whose field measures n."""

    limit: str
    code: str
    request: object


def _create(**fields):
    return request("task.create", **{"title": "A task"} | fields)


def _on_a_task(name, **fields):
    return request(name, task="absent", **fields)


def _report(**fields):
    return _on_a_task("launch.report", dispatcher="here", launch="absent", **fields)


def _key(actor):
    return request("key.create", actor=actor, role="viewer", secret_hash="0" * 64)


def _agent(**fields):
    return request("agent.register", dispatcher="here", agent="a", runtime="acp", **fields)


def _names(count):
    return [f"n{number}" for number in range(count)]


def _nested(depth):
    return {"a": _nested(depth - 1)} if depth else 1


def _plan(count):
    return request("project.create", project="absent", tasks=[{"title": "x"}] * count)


def _asked(count):
    return [{"id": name, "text": "May I?"} for name in _names(count)]


# fmt: off
FIELDS = [
    Field("ID_CHARACTERS", OUT_OF_RANGE, lambda n: _create(task="x" * n)),
    Field("ID_CHARACTERS", TOO_MUCH, lambda n: request("task.get", task="x" * n)),
    Field("NAME_CHARACTERS", OUT_OF_RANGE, lambda n: _key("x" * n)),
    Field("REQUEST_ID_CHARACTERS", TOO_MUCH, lambda n: _create(id="x" * n)),
    Field("TITLE_CHARACTERS", TOO_MUCH, lambda n: _create(title="é" * n)),
    Field("TAG_CHARACTERS", TOO_MUCH, lambda n: _create(tags=["x" * n])),
    Field("TEXT_BYTES", TOO_MUCH, lambda n: _create(description="é" + "x" * (n - 2))),
    Field("TEXT_BYTES", TOO_MUCH, lambda n: _create(scope=["x", "x" * (n - 1)])),
    Field("TEXT_BYTES", TOO_MUCH, lambda n: _create(metadata={"": "x" * (n - len('{"":""}'))})),
    Field("LIST_ITEMS", TOO_MUCH, lambda n: _create(tags=_names(n))),
    Field("METADATA_DEPTH", TOO_MUCH, lambda n: _create(metadata=_nested(n))),
    Field("TASK_DEPENDENCIES", TOO_MUCH, lambda n: _create(depends_on=_names(n))),
    Field("PROJECT_TASKS", TOO_MUCH, _plan),
    Field("BULK_TASKS", TOO_MUCH, lambda n: request("task.create_many", tasks=[{"title": "x"}] * n)),
    Field("BULK_TASKS", TOO_MUCH, lambda n: request("task.complete_many", tasks=[{"task": "x"}] * n)),
    Field("CLAIM_LABELS", TOO_MUCH, lambda n: _on_a_task("task.claim", labels=dict.fromkeys(_names(n), "x"))),
    Field("REMARK_CHARACTERS", TOO_MUCH, lambda n: _report(ended="x" * n)),
    Field("PERMISSIONS_ASKED", TOO_MUCH, lambda n: _report(permissions=_asked(n))),
    Field("PAGE_ITEMS", OUT_OF_RANGE, lambda n: request("task.list", limit=n)),
    Field("PAGE_ITEMS", OUT_OF_RANGE, lambda n: request("task.claim_next", count=n, tags=["none"])),
    Field("FLOW_PERIOD_MINUTES", OUT_OF_RANGE, lambda n: request("board.flow", period_minutes=n)),
    Field("WAIT_SECONDS", OUT_OF_RANGE, lambda n: _on_a_task("task.wait", wait_seconds=n)),
    Field("LEASE_SECONDS", OUT_OF_RANGE, lambda n: _on_a_task("task.claim", lease_seconds=n)),
    Field("TIMEOUT_MINUTES", OUT_OF_RANGE, lambda n: _create(timeout_minutes=n)),
    Field("RETRIES", OUT_OF_RANGE, lambda n: _create(max_retries=n)),
    Field("AGENT_SESSIONS", OUT_OF_RANGE, lambda n: _agent(max_sessions=n)),
    Field("SESSION_TOKENS", OUT_OF_RANGE, lambda n: _report(usage={"input_tokens": n})),
    Field("SESSION_DOLLARS", OUT_OF_RANGE, lambda n: _report(usage={"cost": n})),
]
# fmt: on

_ROOM = limits.MESSAGE_BYTES - limits.KIB


def filled(before, item, after):
    """As many of the item as a message has room for."""
    return before + item * (_ROOM // len(item)) + after


def _in_a_request(name, field, item):
    opening = json.dumps(request(name, title="x"))[:-1]
    return lambda: filled(f'{opening}, "{field}": ['.encode(), item + b",", item + b"]}")


def _unknown_fields():
    names = b",".join(b'"%x":0' % number for number in range(_ROOM // 12))
    return b'{"id": "1", "type": "project.create", "tasks": [{%b}]}' % names


#: The messages that cost most to read, each of the greatest size.
FLOODS = {
    "requests": (TOO_MUCH, lambda: filled(b"[", b"{},", b"{}]")),
    "nesting": (OUT_OF_RANGE, lambda: filled(b"", b"[", b"")),
    "digits": (OUT_OF_RANGE, lambda: filled(b"", b"9", b"")),
    "unknown fields": (OUT_OF_RANGE, _unknown_fields),
    "empty tasks": (OUT_OF_RANGE, _in_a_request("project.create", "tasks", b"{}")),
    "tags with NUL": (OUT_OF_RANGE, _in_a_request("task.create", "tags", rb'"\u0000"')),
}


def _alias_bomb(join):
    levels = (f"x-{n}: &a{n} {join(', '.join([f'*a{n - 1}'] * 9))}\n" for n in range(1, 30))
    return f"x-0: &a0 {{a: b}}\n{''.join(levels)}title: x\ntasks: []\n".encode()


#: By file: a part of its refusal, and its content.
PLANS = {
    "aliases.yaml": ("aliases", lambda: _alias_bomb("[{}]".format)),
    "merges.yaml": ("aliases", lambda: _alias_bomb("{{<<: [{}]}}".format)),
    "deep.yaml": ("nest", lambda: filled(b"tasks: ", b"[", b"")),
    "deep.json": ("too deeply", lambda: filled(b'{"tasks": ', b"[", b"")),
    "wide.yaml": ("limit", lambda: b"title: x\ntasks: [" + b"x," * 3 * limits.PLAN_VALUES + b"x]"),
    "wide.json": ("limit", lambda: filled(b'{"title": "x", "tasks": [', b"1,", b"1]}")),
}
CONFIGS = {
    "huge": ("limit", lambda: b"\n" * (limits.CONFIG_BYTES + 1)),
    "deep list": ("too deeply", lambda: b"a = " + b"[" * 30_000),
    "deep key": ("too deeply", lambda: b"a." * 30_000 + b"a = 1"),
}

#: Nothing is refused at these, or too much would have to be sent. Each has a test elsewhere.
ELSEWHERE = {
    "WAITING_MESSAGES": "services/test_fairness.py",
    "COUNTED_TASKS": "services/test_large_lists.py",
    "QUERY_SECONDS": "services/test_slow_queries.py",
    "DEAD_LETTERS": "observability/test_dead_letters.py",
    "DEAD_LETTER_BYTES": "observability/test_dead_letters.py",
    "TRANSPORT_BYTES": "services/test_messages.py",
    "PAGE_BYTES": "services/test_listing.py",
    "BRIEF_BYTES": "services/test_brief.py",
    "LEASE_EXPIRIES": "services/test_clock.py",
    "TRANSCRIPT_BYTES": "dispatch/rules/test_brakes.py",
}
#: These are no bounds on input: they time, count or shorten what the server does by itself.
NOT_ON_INPUT = {
    *("KIB", "MIB", "CARDS", "INHERITED_WAITS", "RECEIPT_HOURS", "LAUNCH_TRIES", "FAILED_CHECKS"),
    *("CHECK_OUTPUT_CHARACTERS", "PERMISSION_SECONDS", "DISPATCHER_SILENCE_SECONDS"),
}
