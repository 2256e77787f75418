"""Reading messages and checking requests, before any rule sees them."""

import json
from datetime import UTC, datetime

import pytest

from taskloom.errors import InvalidCommand, LimitExceeded, Refusal
from taskloom.messages import (
    COMMANDS,
    QUERIES,
    failure,
    json_array,
    read_message,
    request_id,
    split_by_size,
)

TEXT_LIMIT = 256 * 1024


def parse(**fields):
    return COMMANDS.parse({"id": "1", "type": "task.create", "title": "A task"} | fields)


def refusal_of(**fields):
    """The refusal as its caller reads it, which also shows that it can be sent."""
    with pytest.raises(Refusal) as caught:
        parse(**fields)
    return Refusal.from_wire(json.loads(failure("1", caught.value))["error"])


def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    return value


def test_a_message_is_one_request_or_an_array():
    assert read_message(b'{"id": "1"}') == ([{"id": "1"}], False)
    assert read_message(b'[{"id": "1"}, 2]') == ([{"id": "1"}, 2], True)


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"[" * 100_000, b"9" * 5_000], ids=len)
def test_a_message_that_is_not_json_is_invalid(body):
    with pytest.raises(InvalidCommand, match="not JSON"):
        read_message(body)


def test_a_message_holds_a_thousand_requests_and_eight_mebibytes():
    assert len(read_message(json_array([b"1"] * 1000))[0]) == 1000
    for body in (json_array([b"1"] * 1001), b"1" + b" " * 8 * 1024 * 1024):
        with pytest.raises(LimitExceeded):
            read_message(body)


@pytest.mark.parametrize("bad", [None, 7, "", "x" * 201, "a\0", "\ud800"], ids=ascii)
def test_an_id_that_cannot_be_stored_is_not_echoed(bad):
    assert request_id({"id": bad}) is None
    assert refusal_of(id=bad).details["field"] == "id"


@pytest.mark.parametrize("raw", [None, 7, "task.create", []])
def test_a_request_is_an_object(raw):
    with pytest.raises(InvalidCommand, match="JSON object"):
        COMMANDS.parse(raw)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("type", each) for each in (None, ["task.create"], "task.get", "\ud800")),
        *(("title", each) for each in (None, 7, "  ", "a\0", "\udfff")),
        *(("task", each) for each in ("", "a b", "a/b", "a..b", "-a", ".a", "a.", "a.lock", "a\n")),
        *(("due", each) for each in ("soon", "2030-13-01", "2030-01-01T00:00:00")),
        *(("due", each) for each in ("0001-01-01T00:00:00+10:00", "9999-12-31T23:59:59-10:00")),
        *(("timeout_minutes", each) for each in (0, float("nan"), float("inf"))),
        *((each, 1) for each in ("status", "version", "assignee", "attempt", "colour")),
        ("task", "a" * 101),
        ("priority", "urgent"),
        ("max_retries", -1),
        ("metadata", {"a": [float("nan")]}),
        ("metadata", {"a\0": 1}),
    ],
    ids=ascii,
)
def test_a_bad_value_is_invalid_and_its_field_is_named(field, value):
    refusal = refusal_of(**{field: value})

    assert (refusal.code, refusal.details["field"]) == ("INVALID_COMMAND", field)
    assert f"`{field}`" in refusal.message


@pytest.mark.parametrize(
    ("field", "of_size", "limit"),
    [
        ("title", lambda size: "é" * size, 500),
        ("description", lambda size: "é" * size, TEXT_LIMIT // 2),
        ("scope", lambda size: ["x" * size] * 2, TEXT_LIMIT // 2),
        ("depends_on", lambda size: [str(each) for each in range(size)], 1000),
        ("metadata", lambda size: {"a": "x" * size}, TEXT_LIMIT - len('{"a":""}')),
        ("metadata", nested, 32),
    ],
)
def test_a_field_is_taken_up_to_its_limit_and_no_further(field, of_size, limit):
    assert getattr(parse(**{field: of_size(limit)}), field) == of_size(limit)

    refusal = refusal_of(**{field: of_size(limit + 1)})
    assert (refusal.code, refusal.details["field"]) == ("LIMIT_EXCEEDED", field)


def test_a_plan_holds_at_most_ten_thousand_tasks():
    refusal = refusal_of(type="project.create", tasks=[{"title": "A step"}] * 10_001)
    assert (refusal.code, refusal.details["field"]) == ("LIMIT_EXCEEDED", "tasks")


@pytest.mark.parametrize(
    ("fields", "hint"),
    [
        ({"type": "task.craete"}, "Did you mean task.create?"),
        ({"priorty": "low"}, "Did you mean `priority`?"),
        ({"status": "completed"}, "Only the server writes `status`"),
    ],
)
def test_the_hint_says_what_was_probably_meant(fields, hint):
    assert hint in refusal_of(**fields).hint


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"id": "b"}, "In tasks[1] (b), `title` is missing."),
        ({"title": "Ship", "owner": "ada"}, "In tasks[1] (Ship), `owner` is not a field"),
        ({"title": "Ship", "tags": ["\0"]}, "In tasks[1] (Ship), `tags[0]` holds a NUL"),
        (7, "tasks[1] must be an object"),
    ],
)
def test_a_malformed_plan_names_the_task_and_the_field(task, words):
    assert words in refusal_of(type="project.create", tasks=[{"title": "Fine"}, task]).message


def test_a_flood_of_problems_gives_a_short_message():
    unknown = {f"field{number}": 1 for number in range(100)}

    assert refusal_of(type="task.create", title="A", **unknown).message.endswith(
        "95 more problems."
    )


def test_a_plan_is_refused_at_its_first_bad_task():
    assert refusal_of(type="project.create", tasks=[{}] * 100).message == (
        "In tasks[0], `title` is missing."
    )


@pytest.mark.parametrize("number", [2**63, -int("9" * 4300)], ids=["65 bits", "4,300 digits"])
def test_a_number_that_could_not_be_read_back_is_refused(number):
    assert "64 bits" in refusal_of(type="task.create", title="A", metadata={"n": number}).message


@pytest.mark.parametrize("fields", [{}, {"project": "p", "task": "q"}])
def test_a_plan_either_creates_a_project_or_appends_to_one(fields):
    with pytest.raises(InvalidCommand, match="`project`"):
        COMMANDS.parse({"id": "1", "type": "project.create", "tasks": []} | fields)


@pytest.mark.parametrize(
    ("verb", "field"), [("block", "reason"), ("fail", "reason"), ("reject", "feedback")]
)
def test_a_reason_or_feedback_must_say_something(verb, field):
    for given in ({}, {field: " \n"}):
        with pytest.raises(InvalidCommand, match=field):
            COMMANDS.parse({"id": "1", "type": f"task.{verb}", "task": "a"} | given)


@pytest.mark.parametrize(("field", "value"), [("actor", "system"), ("role", "system")])
def test_no_key_is_made_for_the_system(field, value):
    raw = {"id": "1", "type": "key.create", "actor": "a", "role": "admin", "secret_hash": "0" * 64}
    with pytest.raises(InvalidCommand, match=f"`{field}`"):
        COMMANDS.parse(raw | {field: value})


@pytest.mark.parametrize(
    ("field", "given", "taken"),
    [
        ("title", " Trimmed ", "Trimmed"),
        ("description", "a backslash: \\u0000", "a backslash: \\u0000"),
        ("tags", "one", ["one"]),
        ("depends_on", ["b", "a", "b"], ["b", "a"]),
        ("due", "2030-01-02", datetime(2030, 1, 2, tzinfo=UTC)),
        ("due", "2030-01-02T02:00:00+02:00", datetime(2030, 1, 2, tzinfo=UTC)),
    ],
)
def test_lenient_spellings_are_taken(field, given, taken):
    assert getattr(parse(**{field: given}), field) == taken


def test_todo_and_done_stand_for_pending_and_completed():
    query = QUERIES.parse({"id": "1", "type": "task.list", "status": ["todo", "done"]})
    assert query.status == ["pending", "completed"]


@pytest.mark.parametrize(
    ("size", "count", "lengths"), [(7, 9, [2, 2, 1]), (6, 9, [1] * 5), (99, 3, [3, 2])]
)
def test_values_are_split_into_arrays_that_fit(size, count, lengths):
    assert [len(group) for group in split_by_size([b"12"] * 5, size, count)] == lengths
