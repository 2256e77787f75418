"""Who may send what, as docs/concepts.md, security.md and sessions.md promise it.

It is written by hand and imports nothing of Taskloom's, so that it can disagree with the code.
"""

from typing import Any, NamedTuple

#: The columns. Each request is about a task of Ada's: one that she made, holds or may review.
CALLERS = {
    "vie": "viewer",  # Ada with a viewer's key
    "own": "owner",  # Ada with a worker's key
    "wor": "worker",
    "man": "manager",
    "adm": "admin",
    "dis": "dispatcher",  # Ada with a dispatcher's key
    "ses": "session",  # A working session, on its own task instead
    "rev": "reviewing session",  # On its own task instead
    "els": "session elsewhere",  # A working session of another task
    "rvk": "revoked",  # An admin's key, or for its commands a dispatcher's
    "out": "outsider",  # The same, of another workspace
}
OUTCOMES = {
    "+": "ok",
    "F": "FORBIDDEN",
    "A": "NOT_ASSIGNEE",
    "I": "INVALID_TRANSITION",
    "U": "UNAUTHENTICATED",
    "T": "TASK_NOT_FOUND",
    "P": "PROJECT_NOT_FOUND",
    "K": "KEY_NOT_FOUND",
    "N": "ACTOR_NOT_FOUND",
    "D": "DEAD_LETTER_NOT_FOUND",
}

# An outsider's + is about its own workspace. A session's claim also starts its task, hence the I.
_COMMANDS = """
request             given       vie own wor man adm dis ses rev els rvk out
task.create         nothing     F   +   +   +   +   F   +   F   +   U   +
task.create_many    nothing     F   +   +   +   +   F   +   F   +   U   +
project.create      nothing     F   +   +   +   +   F   +   F   +   U   +
task.update         working     F   +   A   +   +   F   +   F   F   U   T
task.patch          working     F   +   A   +   +   F   +   F   F   U   T
task.depend         working     F   +   A   +   +   F   +   F   F   U   T
task.undepend       dependent   F   F   F   +   +   F   F   F   F   U   T
task.assign         pending     F   F   F   +   +   F   F   F   F   U   T
task.claim          pending     F   +   +   +   +   F   +   F   F   U   T
task.claim_next     pending     F   +   +   +   +   F   F   F   F   U   +
task.start          claimed     F   +   A   A   A   F   I   F   F   U   T
task.heartbeat      working     F   +   A   A   A   F   +   F   F   U   T
task.note           working     F   +   +   +   +   F   +   +   F   U   T
task.release        working     F   +   A   +   +   F   +   F   F   U   T
task.block          working     F   +   A   +   +   F   +   F   F   U   T
task.unblock        on_hold     F   +   F   +   +   F   F   F   F   U   T
task.submit         working     F   +   A   A   A   F   +   F   F   U   T
task.complete       working     F   +   A   A   A   F   +   F   F   U   T
task.complete_many  working     F   +   A   A   A   F   F   F   F   U   T
task.fail           working     F   +   A   +   +   F   +   F   F   U   T
task.approve        in_review   F   +   F   +   +   F   F   +   F   U   T
task.reject         in_review   F   +   F   +   +   F   F   +   F   U   T
task.cancel         working     F   F   F   +   +   F   F   F   F   U   T
task.retry          failed      F   +   +   +   +   F   F   F   F   U   T
task.reopen         completed   F   F   F   +   +   F   F   F   F   U   T
task.reactivate     cancelled   F   F   F   +   +   F   F   F   F   U   T
task.reconcile      pending     F   F   F   F   F   F   F   F   F   U   F
task.tick           working     F   F   F   F   F   F   F   F   F   U   F
task.import         nothing     F   F   F   F   +   F   F   F   F   U   +
key.create          nothing     F   F   F   F   +   F   F   F   F   U   +
key.revoke          spare_key   F   F   F   F   +   F   F   F   F   U   K
workspace.create    nothing     F   F   F   F   F   F   F   F   F   U   F
workspace.configure nothing     F   F   F   F   +   F   F   F   F   U   +
board.rebuild       nothing     F   F   F   F   +   F   F   F   F   U   +
agent.pause         nothing     F   F   F   +   +   F   F   F   F   U   N
agent.resume        nothing     F   F   F   +   +   F   F   F   F   U   N
permission.answer   asking      F   F   F   +   +   F   F   F   F   U   T
delivery.retry      launched    F   F   F   +   +   F   F   F   F   U   T
launch.abandon      launched    F   F   F   +   +   F   F   F   F   U   T
agent.register      nothing     F   F   F   F   F   +   F   F   F   U   +
launch.reserve      queued      F   F   F   F   F   +   F   F   F   U   T
launch.record       reserved    F   F   F   F   F   +   F   F   F   U   T
launch.report       launched    F   F   F   F   F   +   F   F   F   U   T
transcript.append   launched    F   F   F   F   F   +   F   F   F   U   T
"""
_QUERIES = """
request             given       vie own wor man adm dis ses rev els rvk out
task.get            history     +   +   +   +   +   +   +   +   +   U   T
task.why            history     +   +   +   +   +   +   +   +   +   U   T
task.brief          history     +   +   +   +   +   +   +   +   +   U   T
task.wait           history     +   +   +   +   +   +   +   +   +   U   T
note.list           history     +   +   +   +   +   +   +   +   +   U   T
transcript.list     history     +   +   +   +   +   +   +   +   +   U   T
task.list           history     +   +   +   +   +   +   +   +   +   U   +
event.list          history     +   +   +   +   +   +   +   +   +   U   +
task.export         history     +   +   +   +   +   +   +   +   +   U   +
note.export         history     +   +   +   +   +   +   +   +   +   U   +
project.status      history     +   +   +   +   +   +   +   +   +   U   P
project.graph       history     +   +   +   +   +   +   +   +   +   U   P
project.timeline    history     +   +   +   +   +   +   +   +   +   U   P
board.get           history     +   +   +   +   +   +   +   +   +   U   +
board.cards         history     +   +   +   +   +   +   +   +   +   U   +
board.flow          history     +   +   +   +   +   +   +   +   +   U   +
work.outlook        history     +   +   +   +   +   +   +   +   +   U   +
workspace.get       history     +   +   +   +   +   +   +   +   +   U   +
actor.list          history     +   +   +   +   +   +   +   +   +   U   +
agent.list          history     +   +   +   +   +   +   +   +   +   U   +
launch.list         history     +   +   +   +   +   +   +   +   +   U   +
key.list            history     F   F   F   F   +   F   F   F   F   U   +
dead_letter.list    dead_letter F   F   F   F   +   F   F   F   F   U   +
dead_letter.get     dead_letter F   F   F   F   +   F   F   F   F   U   D
dead_letter.replay  dead_letter F   F   F   F   +   F   F   F   F   U   D
dead_letter.discard dead_letter F   F   F   F   +   F   F   F   F   U   +
"""

_TASK = {"task": "$task"}
_REASON = _TASK | {"reason": "Because"}
_PROJECT = {"project": "$project"}
_AGENT = {"agent": "$idle_agent"}
_LETTER = {"letter": "$letter"}
_DISPATCHER = {"dispatcher": "here"}
_LAUNCH = _DISPATCHER | _TASK | {"launch": "$launch"}

#: What each request carries, if anything. The scene fills in each `$name`.
_FIELDS = {
    **dict.fromkeys(["task.claim", "task.start", "task.heartbeat", "task.unblock"], _TASK),
    **dict.fromkeys(["task.submit", "task.approve", "task.retry", "task.reactivate"], _TASK),
    **dict.fromkeys(["task.reconcile", "task.tick", "delivery.retry", "launch.abandon"], _TASK),
    **dict.fromkeys(["task.get", "task.why", "task.brief", "note.list", "transcript.list"], _TASK),
    **dict.fromkeys(["task.release", "task.block", "task.fail", "task.cancel"], _REASON),
    **dict.fromkeys(["project.status", "project.graph", "project.timeline"], _PROJECT),
    **dict.fromkeys(["agent.pause", "agent.resume"], _AGENT),
    **dict.fromkeys(["task.update", "task.patch"], _TASK | {"priority": "high"}),
    **dict.fromkeys(["task.depend", "task.undepend"], _TASK | {"depends_on": ["$dependency"]}),
    **dict.fromkeys(["dead_letter.get", "dead_letter.discard"], _LETTER),
    "dead_letter.replay": _LETTER | {"body": '{"id": "1", "type": "task.create", "title": "New"}'},
    "task.create": {"title": "New"},
    "task.create_many": {"tasks": [{"title": "New"}]},
    "task.complete_many": {"tasks": [_TASK]},
    "project.create": {"title": "$fresh", "tasks": [{"title": "New"}]},
    "task.assign": _TASK | {"actor": "lin"},
    "task.claim_next": {"tags": ["$task"]},
    "task.note": _TASK | {"text": "A note"},
    "task.complete": _TASK | {"summary": "Done"},
    "task.reject": _TASK | {"feedback": "Not yet"},
    "task.reopen": _REASON,
    "task.import": {"tasks": [{"id": "$fresh", "title": "Imported"}]},
    "task.wait": _TASK | {"status": ["in_review"]},
    "key.create": {"actor": "newcomer", "role": "admin", "secret_hash": "$hash"},
    "key.revoke": {"key": "$key"},
    "workspace.create": {"name": "$fresh", "secret_hash": "$hash"},
    "workspace.configure": {"review_rounds": 9},
    "permission.answer": _TASK | {"allow": True},
    "agent.register": _DISPATCHER | {"agent": "recruit", "runtime": "acp", "max_sessions": 1},
    "launch.list": _DISPATCHER,
    "launch.reserve": _LAUNCH | {"step": "start", "secret_hash": "$hash"},
    "launch.record": _LAUNCH | {"fence": 1, "error": "It broke"},
    "launch.report": _LAUNCH | {"usage": {"cost": 1}},
    "transcript.append": _LAUNCH
    | {"after": 0, "entries": [{"time": "2030-01-01", "kind": "message", "text": "Hello"}]},
}


class Row(NamedTuple):
    request: str
    is_command: bool
    given: str
    """The method of `Scene` that sets up what the request is about."""
    fields: dict[str, Any]
    expected: dict[str, str]
    """By caller."""


def _rows(table, *, is_command):
    (_, _, *columns), *lines = (line.split() for line in table.strip().splitlines())
    for request, given, *cells in lines:
        expected = {CALLERS[c]: OUTCOMES[cell] for c, cell in zip(columns, cells, strict=True)}
        yield Row(request, is_command, given, _FIELDS.get(request, {}), expected)


ROWS = {
    row.request: row
    for row in (*_rows(_COMMANDS, is_command=True), *_rows(_QUERIES, is_command=False))
}
