"""A short run keeps every promise, and the checker notices when its record is falsified."""

import copy
from random import Random

import pytest

from tests.chaos import checker
from tests.chaos.faults import FAULTS, deal
from tests.chaos.record import Record
from tests.chaos.run import WORKSPACES

KINDS = (
    "kill-writer",
    "kill-postgres",
    "kill-dispatcher",
    "cut-writer-postgres",
    "cut-client-nats",
    "delete-jetstream",
    "fill-disk",
    "wake-deposed-writer",
)


@pytest.fixture(scope="module")
def short_run(chaos):
    return chaos("--seed=9", f"--faults={len(KINDS)}", "--commands=6000", only=KINDS)


@pytest.fixture
def record(short_run):
    _, folder = short_run
    return Record.load(folder, WORKSPACES[0])


def test_every_promise_holds_through_a_short_run(short_run):
    done, _ = short_run

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Violations: 0\n" in done.stdout
    for kind in KINDS:
        assert f" {kind} " in done.stdout or f"Not done: {kind}," in done.stdout


def test_a_seed_deals_every_kind_alike_and_never_two_faults_to_one_part():
    rounds = deal(list(FAULTS), 3 * len(FAULTS), Random(7))

    assert rounds == deal(list(FAULTS), 3 * len(FAULTS), Random(7))
    assert sorted(kind for each in rounds for kind in each) == sorted(3 * list(FAULTS))
    for each in rounds:
        parts = [part for kind in each for part in FAULTS[kind].needs]
        assert len(parts) == len(set(parts))


def acknowledged(record, command):
    entries = (each for each in record.journal if each["request"]["type"] == command)
    return next(each for each in entries if each["reply"]["ok"])


def logged(record, event_type):
    return next(each for each in reversed(record.events) if each["type"] == event_type)


def leave_a_command_unanswered(record):
    record.journal[-1]["reply"] = None


def answer_with_a_server_fault(record):
    record.journal[-1]["reply"] = {"ok": False, "error": {"code": "INTERNAL"}}


def lose_a_start(record):
    record.events.remove(logged(record, "task.started"))


def acknowledge_too_early(record):
    acknowledged(record, "task.create")["reply"]["seq"] -= 1


def log_a_note_twice(record):
    record.events.append(logged(record, "task.noted"))


def answer_a_repeat_differently(record):
    repeat = copy.deepcopy(acknowledged(record, "task.create"))
    repeat["reply"]["seq"] += 1
    record.journal.append(repeat)


def refuse_what_was_applied(record):
    acknowledged(record, "task.note")["reply"] = {"ok": False, "error": {"code": "EXPIRED"}}


def claim_a_held_task(record):
    claim = logged(record, "task.claimed")
    second = copy.deepcopy(claim)
    second["data"]["attempt"] += 1
    record.events.insert(record.events.index(claim) + 1, second)


def start_for_the_holder(record):
    logged(record, "task.started")["data"]["actor"] = "somebody else"


def tell_two_that_they_won(record):
    entry = next(
        each
        for each in record.journal
        if each["request"]["type"] == "task.claim_next" and each["reply"]["result"]["tasks"]
    )
    record.journal.append(entry | {"request": entry["request"] | {"id": "another"}})


def accept_a_stale_report(record):
    acknowledged(record, "task.start")["request"]["attempt"] -= 1


def start_before_a_dependency(record):
    task = logged(record, "task.claimed")["subject"]
    record.journal.append(
        {
            "actor": "admin",
            "request": {"type": "task.create", "depends_on": [task]},
            "reply": {"ok": True, "result": {"task": {"id": task}}},
        }
    )


def skip_a_seq_in_the_log(record):
    for events in (record.events, *record.seen.values()):
        del events[10]


def skip_an_event_at_a_subscriber(record):
    del record.seen["nats"][10]


def repeat_an_event_at_a_subscriber(record):
    record.seen["nats"].append(record.seen["nats"][-1])


def leave_a_task_behind_its_log(record):
    record.tasks[0]["version"] -= 1


def lose_a_stored_note(record):
    record.notes.pop()


def miscount_the_board(record):
    for board in record.boards:
        board["counts"]["completed"] += 1


def lose_a_card(record):
    for board in record.boards:
        board["cards"].pop()


def rebuild_another_board(record):
    record.boards[1]["agents"].pop()


def start_a_session_twice(record):
    record.sessions.append(record.sessions[0])


def start_no_session(record):
    record.sessions.pop()


def run_two_launches_at_once(record):
    launch = next(each for each in record.events if each["data"].get("state") == "running")
    second = launch | {"data": launch["data"] | {"launch": "another"}}
    record.events.insert(record.events.index(launch), second)
    record.sessions.append({"task": launch["subject"], "launch": "another"})


def hand_out_a_strangers_task(record):
    acknowledged(record, "task.start")["reply"]["result"]["task"]["title"] = "south 1"


def reach_into_another_workspace(record):
    acknowledged(record, "task.note")["request"]["task"] = "only-in-south"


def leave_a_task_open(record):
    record.tasks[0]["status"] = "pending"


FALSIFICATIONS = {
    checker.every_command_is_answered: [leave_a_command_unanswered, answer_with_a_server_fault],
    checker.nothing_acknowledged_is_lost: [lose_a_start, acknowledge_too_early],
    checker.nothing_is_applied_twice: [log_a_note_twice, answer_a_repeat_differently],
    checker.nothing_refused_is_applied: [refuse_what_was_applied],
    checker.a_task_has_one_holder: [claim_a_held_task, start_for_the_holder],
    checker.an_attempt_has_one_winner: [tell_two_that_they_won, accept_a_stale_report],
    checker.nothing_starts_before_its_dependencies: [start_before_a_dependency],
    checker.events_have_no_gaps: [
        skip_a_seq_in_the_log,
        skip_an_event_at_a_subscriber,
        repeat_an_event_at_a_subscriber,
    ],
    checker.the_tasks_agree_with_the_log: [leave_a_task_behind_its_log, lose_a_stored_note],
    checker.the_board_agrees_with_the_tasks: [
        miscount_the_board,
        lose_a_card,
        rebuild_another_board,
    ],
    checker.a_launch_makes_one_session: [
        start_a_session_twice,
        start_no_session,
        run_two_launches_at_once,
    ],
    checker.workspaces_are_sealed: [hand_out_a_strangers_task, reach_into_another_workspace],
    checker.all_work_finishes: [leave_a_task_open],
}


@pytest.mark.parametrize(
    ("check", "falsify"),
    [(check, falsify) for check in checker.CHECKS for falsify in FALSIFICATIONS[check]],
)
def test_a_falsified_record_is_caught(record, check, falsify):
    assert list(check(record)) == []

    falsify(record)

    assert list(check(record)) != []
