"""Every error code, provoked through the wire."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from taskloom import Client, Refusal, limits
from taskloom.tokens import Token
from tests.support.steps import add, plan

TOMORROW = datetime.now(UTC) + timedelta(days=1)
SECRET_HASH = Token.generate("any").secret_hash

#: For each code: who asks, what, and a word that the message must hold.
PROVOCATIONS = {
    "TASK_NOT_FOUND": ("ada", "task.claim", {"task": "ghost"}, "ghost"),
    "PROJECT_NOT_FOUND": ("ada", "task.create", {"title": "x", "project": "ghost"}, "ghost"),
    "ACTOR_NOT_FOUND": ("admin", "task.assign", {"task": "free", "actor": "ghost"}, "ghost"),
    "KEY_NOT_FOUND": ("admin", "key.revoke", {"key": "ghost"}, "ghost"),
    "TASK_EXISTS": ("ada", "task.create", {"title": "x", "task": "free"}, "free"),
    "WORKSPACE_EXISTS": (
        "operator",
        "workspace.create",
        {"name": "default", "secret_hash": SECRET_HASH},
        "default",
    ),
    "TASK_ALREADY_CLAIMED": ("admin", "task.claim", {"task": "held"}, "ada"),
    "INVALID_TRANSITION": ("admin", "task.reopen", {"task": "free"}, "pending"),
    "TASK_BLOCKED": ("ada", "task.claim", {"task": "waiting"}, "free"),
    "TASK_SCHEDULED": ("ada", "task.claim", {"task": "later"}, f"{TOMORROW:%Y-%m-%d}"),
    "VERSION_CONFLICT": ("ada", "task.claim", {"task": "free", "expected_version": 7}, "version 1"),
    "CLAIM_LOST": ("ada", "task.complete", {"task": "held", "attempt": 7}, "attempt 1"),
    "IDEMPOTENCY_CONFLICT": ("admin", "task.create", {"title": "x", "command_id": "used"}, "used"),
    "NOT_ASSIGNEE": ("admin", "task.complete", {"task": "held"}, "ada"),
    "WRONG_SESSION": ("ada elsewhere", "task.complete", {"task": "held"}, "session"),
    "SELF_REVIEW": ("ada elsewhere", "task.approve", {"task": "submitted"}, "own"),
    "FORBIDDEN": ("ada", "task.cancel", {"task": "free"}, "manager"),
    "NOT_A_PROJECT": ("ada", "task.create", {"title": "x", "project": "free"}, "free"),
    "INVALID_DEPENDENCY_INDEX": (
        "ada",
        "project.create",
        {"title": "x", "tasks": [{"title": "Lonely", "depends_on_indices": [1]}]},
        "Lonely",
    ),
    "SELF_DEPENDENCY": ("admin", "task.depend", {"task": "free", "depends_on": ["free"]}, "free"),
    "DEPENDENCY_CYCLE": (
        "admin",
        "task.depend",
        {"task": "free", "depends_on": ["waiting"]},
        "waiting",
    ),
    "INVALID_COMMAND": ("ada", "task.create", {"title": "x", "status": "completed"}, "status"),
    "EXPIRED": ("ada", "task.claim", {"task": "free", "deadline": "2020-01-01"}, "deadline"),
    "LIMIT_EXCEEDED": ("ada", "task.create", {"title": "x" * (limits.TITLE_CHARACTERS + 1)}, "500"),
}

#: These need a server that is broken in some way.
PROVOKED_ELSEWHERE = {
    "DEAD_LETTER_NOT_FOUND": "observability/test_dead_letters.py",
    "NOT_REPLAYABLE": "observability/test_dead_letters.py",
    "UNAUTHENTICATED": "services/test_receipts.py",
    "INTERNAL": "services/test_database_faults.py",
    "UNAVAILABLE": "services/test_outages.py",
    "CHECK_PENDING": "dispatch/rules/test_review.py",
    "DELIVERY_UNCERTAIN": "dispatch/rules/test_review.py",
    "REASSIGNMENT_PENDING": "dispatch/rules/test_reassignment.py",
    "STALE_LEASE": "dispatch/rules/test_launch.py",
}


@pytest.fixture(scope="module")
async def callers(stack):
    async with stack.team() as team, Client.connect(stack.nats_url, stack.token) as operator:
        loom, ada = team.admin, await team.join("ada", session_id="one")
        await add(loom, "free", "held", "submitted")
        await add(loom, "waiting", depends_on=["free"])
        await add(loom, "later", scheduled_at=TOMORROW, command_id="used")
        await ada.claim("held", start=True)
        await ada.claim("submitted", start=True)
        await ada.submit("submitted")
        elsewhere = await team.join("ada", "manager", session_id="two")
        yield {"admin": loom, "ada": ada, "ada elsewhere": elsewhere, "operator": operator}


def test_no_code_is_left_out():
    codes = {refusal.code for refusal in Refusal.__subclasses__()}

    assert codes == PROVOCATIONS.keys() | PROVOKED_ELSEWHERE.keys()
    for code, path in PROVOKED_ELSEWHERE.items():
        source = (Path(__file__).parents[1] / path).read_text()
        assert code in source or code.title().replace("_", "") in source, code


@pytest.mark.parametrize("code", PROVOCATIONS)
async def test_a_refusal_names_its_cause_and_a_next_step_and_changes_nothing(callers, code):
    caller, name, fields, cause = PROVOCATIONS[code]
    loom = callers["admin"]
    before = await loom.list(), (await loom.info()).seq

    with pytest.raises(Refusal) as refused:
        await callers[caller].command(name, **fields)

    assert type(refused.value).code == code
    assert cause in refused.value.message
    assert refused.value.hint
    assert (await loom.list(), (await loom.info()).seq) == before


@pytest.mark.parametrize(
    ("code", "details"),
    [
        ("TASK_ALREADY_CLAIMED", {"task": "held", "holder": "ada"}),
        ("TASK_BLOCKED", {"blocked_by": ["free"]}),
        ("VERSION_CONFLICT", {"version": 1}),
        ("INVALID_COMMAND", {"field": "status"}),
        ("DEPENDENCY_CYCLE", {"path": ["free", "waiting", "free"]}),
    ],
)
async def test_a_refusal_carries_the_facts_that_a_program_needs(callers, code, details):
    caller, name, fields, _ = PROVOCATIONS[code]

    with pytest.raises(Refusal) as refused:
        await callers[caller].command(name, **fields)

    assert details.items() <= refused.value.details.items()


@pytest.mark.parametrize(
    ("query", "fields", "code"),
    [
        *(
            (name, {"task": "held"}, "TASK_NOT_FOUND")
            for name in ("task.get", "task.why", "task.brief", "task.wait", "note.list")
        ),
        ("event.list", {"task": "held"}, "TASK_NOT_FOUND"),
        *(
            (name, {"project": project}, code)
            for name in ("project.status", "task.list", "work.outlook")
            for project, code in [("ghost", "PROJECT_NOT_FOUND"), ("member", "NOT_A_PROJECT")]
        ),
        ("event.list", {"event_type": "task.exploded"}, "INVALID_COMMAND"),
        ("task.list", {"cursor": "somewhere"}, "INVALID_COMMAND"),
        ("task.list", {"search": "a\0b"}, "INVALID_COMMAND"),
        ("task.create", {"title": "x"}, "INVALID_COMMAND"),
    ],
)
@pytest.mark.usefixtures("callers")
async def test_a_query_is_refused_for_what_its_own_workspace_lacks(loom, query, fields, code):
    await plan(loom, "project", "member")

    with pytest.raises(Refusal) as refused:
        await loom.query(query, **fields)

    assert refused.value.code == code
