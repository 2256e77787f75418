"""A stored task leaves its defaults out, so they are part of the format."""

from tests.rules.store import read_record

SMALLEST = b"""{"id": "a", "title": "A", "created_by": "ada",
    "created_at": "2030-01-01T00:00:00Z", "updated_at": "2030-01-01T00:00:00Z"}"""


def test_what_a_stored_task_leaves_out_keeps_its_meaning():
    task = read_record(SMALLEST)

    given = {"id", "title", "created_by", "created_at", "updated_at"}
    implied = {name: getattr(task, name) for name in set(task.__struct_fields__) - given}
    assert {name: value for name, value in implied.items() if value} == {
        "status": "pending",
        "status_logged": True,
        "version": 1,
        "priority": "medium",
        "kind": "other",
        "timeout_minutes": 60,
    }
