"""The table of transitions: from where, by whom, with what effects, and in what order of checks."""

from datetime import timedelta

import pytest

from tests.rules.states import project_in, task_in
from tests.rules.world import START


def cells(table):
    (_, *columns), *rows = (line.split() for line in table.strip().splitlines())
    return [
        (verb, column, cell)
        for verb, *row in rows
        for column, cell in zip(columns, row, strict=True)
    ]


CODES = {
    "-": "INVALID_TRANSITION",
    "TAKEN": "TASK_ALREADY_CLAIMED",
    "WAITS": "TASK_BLOCKED",
    "ROLE": "FORBIDDEN",
    "OTHER": "NOT_ASSIGNEE",
}

# `=` succeeds and changes nothing.
TASKS = """
.          pending   waiting   on_hold   claimed     in_progress in_review   completed approved failed  cancelled
assign     pending   blocked   blocked   -           -           -           -         -        -       -
claim      claimed   WAITS     WAITS     TAKEN       TAKEN       TAKEN       -         -        -       -
start      -         -         -         in_progress -           -           -         -        -       -
release    -         -         -         pending     pending     -           -         -        -       -
block      blocked   blocked   -         blocked     blocked     -           -         -        -       -
unblock    -         WAITS     pending   -           -           -           -         -        -       -
submit     -         -         -         -           in_review   -           -         -        -       -
reject     -         -         -         -           -           in_progress -         -        -       -
approve    -         -         -         -           -           completed   -         =        -       -
complete   -         -         -         -           completed   -           -         -        -       -
fail       -         -         -         -           failed      -           -         -        -       -
cancel     cancelled cancelled cancelled cancelled   cancelled   cancelled   -         -        -       =
retry      -         -         -         -           -           -           -         -        pending -
reopen     -         -         -         -           -           -           pending   pending  -       -
reactivate -         -         -         -           -           -           -         -        -       pending
heartbeat  -         -         -         =           =           =           -         -        -       -
"""  # noqa: E501

PROJECTS = """
.          pending   blocked   completed cancelled
assign     pending   blocked   -         -
claim      -         -         -         -
start      -         -         -         -
release    -         -         -         -
block      -         -         -         -
unblock    -         -         -         -
submit     -         -         -         -
reject     -         -         -         -
approve    -         -         -         -
complete   -         -         -         -
fail       -         -         -         -
cancel     cancelled cancelled -         =
retry      -         -         -         -
reopen     -         -         -         -
reactivate -         -         -         pending
heartbeat  -         -         -         -
"""

# ada is the holder, lin another worker, boss a manager, eve a viewer and runner a dispatcher.
WHO = """
.          ada  lin   boss  root  eve  runner
assign     ROLE ROLE  yes   yes   ROLE ROLE
claim      yes  yes   yes   yes   ROLE ROLE
start      yes  OTHER OTHER OTHER ROLE ROLE
release    yes  OTHER yes   yes   ROLE ROLE
block      yes  OTHER yes   yes   ROLE ROLE
unblock    ROLE ROLE  yes   yes   ROLE ROLE
submit     yes  OTHER OTHER OTHER ROLE ROLE
reject     ROLE ROLE  yes   yes   ROLE ROLE
approve    ROLE ROLE  yes   yes   ROLE ROLE
complete   yes  OTHER OTHER OTHER ROLE ROLE
fail       yes  OTHER yes   yes   ROLE ROLE
cancel     ROLE ROLE  yes   yes   ROLE ROLE
retry      yes  yes   yes   yes   ROLE ROLE
reopen     ROLE ROLE  yes   yes   ROLE ROLE
reactivate ROLE ROLE  yes   yes   ROLE ROLE
"""

NOW = START + timedelta(seconds=1)
FREED = {"assignee": None, "assigned_to": None, "claimed_at": None}

#: A state that allows each command, its event, and its effects on a task assigned to ada.
ROWS = {
    "assign": ("pending", "assigned", {"assigned_to": "ada", "assignee": "ada"}),
    "claim": ("pending", "claimed", {"assignee": "ada", "claimed_at": NOW, "attempt": 1}),
    "start": ("claimed", "started", {"claimed_at": START, "attempt": 1}),
    "release": ("in_progress", "released", FREED),
    "block": ("in_progress", "blocked", {"hold": "Waiting for access", "assignee": "ada"}),
    "unblock": ("on_hold", "unblocked", {"hold": None, "assignee": "ada"}),
    "submit": ("in_progress", "submitted", {"holder": "ada", "completed_at": None}),
    "reject": ("in_review", "rejected", {"holder": "ada", "attempt": 1}),
    "approve": ("in_review", "completed", {"completed_at": NOW, "approved_by": "boss"}),
    "complete": ("in_progress", "completed", {"completed_at": NOW, "assignee": "ada"}),
    "fail": ("in_progress", "failed", {"completed_at": NOW, "assignee": "ada"}),
    "cancel": ("in_progress", "cancelled", {"holder": None, "completed_at": None}),
    "retry": ("failed", "retried", FREED | {"completed_at": None, "retry_count": 1}),
    "reopen": ("completed", "reopened", FREED | {"completed_at": None}),
    "reactivate": ("cancelled", "reactivated", FREED),
}


def caller_of(verb):
    return "ada" if verb in ("claim", "start", "submit", "complete", "heartbeat") else "boss"


def assert_outcome(world, verb, expected, by):
    before = world["a"]
    if expected in CODES:
        refusal = world.refusal(verb, "a", by=by)
        assert (refusal.code, refusal.details["task"]) == (CODES[expected], "a")
        assert refusal.hint
        return
    reply = world.send(verb, "a", by=by)["task"]
    if expected == "=":
        assert (world["a"], world.logged) == (before, [])
    else:
        assert reply["status"] == world["a"].status == expected


@pytest.mark.parametrize(("verb", "state", "expected"), cells(TASKS))
def test_each_command_on_a_task_in_each_state_ends_as_the_table_says(world, verb, state, expected):
    task_in(world, state)
    assert_outcome(world, verb, expected, caller_of(verb))


@pytest.mark.parametrize(("verb", "state", "expected"), cells(PROJECTS))
def test_a_project_takes_no_work_or_review_commands(world, verb, state, expected):
    project_in(world, state)
    assert_outcome(world, verb, expected, "boss")


@pytest.mark.parametrize(("verb", "caller", "expected"), cells(WHO))
def test_only_those_whom_the_table_names_make_a_move(world, verb, caller, expected):
    task_in(world, ROWS[verb][0])
    if expected == "yes":
        world.send(verb, "a", by=caller)
        assert world.emitted[0]["data"]["actor"] == caller
    else:
        assert world.refusal(verb, "a", by=caller).code == CODES[expected]


@pytest.mark.parametrize("verb", ROWS)
def test_each_move_has_its_effects_one_event_and_one_more_version(world, verb):
    state, event, effects = ROWS[verb]
    task_in(world, state, assigned=verb not in ("assign", "start"))
    version = world["a"].version

    world.send(verb, "a", by=caller_of(verb))

    task = world["a"]
    assert {name: getattr(task, name) for name in effects} == effects
    assert (task.version, task.updated_at) == (version + 1, NOW)
    assert world.logged == [(f"task.{event}", "a")]
    assert world.emitted[0]["data"]["version"] == task.version


@pytest.mark.parametrize(
    ("task", "fields", "code"),
    [
        ("none", {"by": "eve", "expected_version": 9, "attempt": 9}, "FORBIDDEN"),
        ("none", {"by": "lin", "expected_version": 9, "attempt": 9}, "TASK_NOT_FOUND"),
        ("a", {"by": "lin", "expected_version": 9, "attempt": 9}, "VERSION_CONFLICT"),
        ("a", {"by": "lin", "expected_version": 2, "attempt": 9}, "CLAIM_LOST"),
        ("a", {"by": "lin", "expected_version": 2, "attempt": 1}, "INVALID_TRANSITION"),
    ],
)
def test_checks_run_by_role_existence_version_attempt_status_then_holder(world, task, fields, code):
    task_in(world, "claimed")
    assert world.refusal("complete", task, **fields).code == code


def test_refusals_carry_what_the_caller_needs_to_recover(world):
    task_in(world, "claimed")

    assert world.refusal("start", "a", expected_version=1).details["version"] == 2
    taken = world.refusal("claim", "a", by="lin").details
    assert (taken["holder"], taken["claimed_at"]) == ("ada", START)
    allowed = world.refusal("retry", "a").details["allowed"]
    assert allowed == ["task.start", "task.release", "task.block", "task.cancel"]


@pytest.mark.parametrize(
    ("verb", "state"),
    [
        ("release", "claimed"),
        ("retry", "failed"),
        ("reopen", "completed"),
        ("reactivate", "cancelled"),
    ],
)
def test_what_would_land_in_pending_is_blocked_while_a_dependency_is_unmet(world, verb, state):
    world.send("create", "base")
    world.finish("base")
    task_in(world, state, depends_on=["base"])
    world.send("reopen", "base")

    assert world.send(verb, "a")["task"]["status"] == "blocked"


@pytest.mark.parametrize("verb", ["release", "retry", "reopen"])
def test_only_a_manager_keeps_the_assignment(world, verb):
    task_in(world, ROWS[verb][0], assigned=True)

    assert world.refusal(verb, "a", by="ada", keep_assignment=True).code == "FORBIDDEN"
    assert world.send(verb, "a", keep_assignment=True)["task"]["assigned_to"] == "ada"
