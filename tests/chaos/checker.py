"""The promises. Each check reads one workspace's record, and yields what breaks its promise."""

from collections import Counter, defaultdict
from itertools import zip_longest

from taskloom.lifecycle import HELD, WORKING, Status
from tests.chaos.effects import (
    EVENT_OF,
    acknowledged_effects,
    logged_effect,
    may_be_incidental,
    text_of,
    touched_tasks,
)
from tests.chaos.record import fingerprint
from tests.chaos.stories import landmark

#: What a correct server may say to these clients, whose stories cross each other.
FAIR_REFUSALS = {
    "CLAIM_LOST",
    "EXPIRED",
    "INVALID_TRANSITION",
    "NOT_ASSIGNEE",
    "TASK_ALREADY_CLAIMED",
    "TASK_BLOCKED",
    "VERSION_CONFLICT",
}
HOLDERS_EVENTS = {"task.started", "task.submitted", "task.completed"}


def every_command_is_answered(record):
    for entry in record.journal:
        request, reply = entry["request"], entry["reply"]
        if reply is None:
            yield f"{request} got no answer"
        elif not (
            reply["ok"] or reply["error"]["code"] in FAIR_REFUSALS or _trespasses(record, entry)
        ):
            yield f"{request} was answered {reply['error']}"


def nothing_acknowledged_is_lost(record):
    logged = {logged_effect(event): event["data"]["seq"] for event in reversed(record.events)}
    for entry in _acknowledged(record):
        seq = entry["reply"]["seq"]
        for effect in acknowledged_effects(entry):
            if logged.get(effect, seq + 1) > seq:
                yield f"{effect} was acknowledged at seq {seq}, and is not in the log by then"


def nothing_is_applied_twice(record):
    first_replies = {}
    for entry in record.journal:
        name = entry["actor"], entry["request"]["id"]
        if first_replies.setdefault(name, entry["reply"]) != entry["reply"]:
            yield f"the repeat of {entry['request']} got another reply"
    acknowledged = {each for entry in _acknowledged(record) for each in acknowledged_effects(entry)}
    clients = {entry["actor"] for entry in record.journal}
    for effect, times in Counter(filter(None, map(logged_effect, record.events))).items():
        if effect.actor not in clients or may_be_incidental(effect):
            continue
        if times > (effect in acknowledged):
            yield f"{effect} is in the log more often than it was acknowledged"


def nothing_refused_is_applied(record):
    logged = {event["data"].get(name) for event in record.events for name in ("text", "title")}
    for entry in record.journal:
        request, reply = entry["request"], entry["reply"]
        if reply and not reply["ok"]:
            parts = [request, *request.get("tasks", ())]
            if any(
                text in logged for part in parts if (text := text_of(part) or part.get("title"))
            ):
                yield f"{request} was refused with {reply['error']['code']}, and is in the log"


def a_task_has_one_holder(record):
    for before, event in _steps(record):
        task, now = event["subject"], event["data"]
        is_next_attempt = before["status"] not in HELD and now["attempt"] == before["attempt"] + 1
        if event["type"] == "task.claimed" and not is_next_attempt:
            yield f"{task} was claimed at seq {now['seq']} while {before['assignee']} had it"
        needs_holder = event["type"] in HOLDERS_EVENTS and before["status"] in WORKING
        if needs_holder and now["actor"] != before["assignee"]:
            yield f"{now['actor']} acted at seq {now['seq']} on {before['assignee']}'s {task}"


def an_attempt_has_one_winner(record):
    winners = {}
    for entry in _acknowledged(record):
        for asked, task in touched_tasks(entry):
            attempt = task.get("attempt")
            if entry["request"]["type"].startswith("task.claim"):
                if winners.setdefault((task["id"], attempt), asked["id"]) != asked["id"]:
                    yield f"two claims were told that they won attempt {attempt} of {task['id']}"
            elif attempt and asked.get("attempt", attempt) != attempt:
                yield f"{asked} was accepted during attempt {attempt}"


def nothing_starts_before_its_dependencies(record):
    needs, statuses = _requested_dependencies(record), {}
    for _, event in _steps(record):
        task = event["subject"]
        if event["type"] == "task.claimed":
            for dependency, enough in needs[task]:
                if (status := statuses.get(dependency)) not in enough:
                    yield f"{task} was claimed while {dependency} was {status}"
        statuses[task] = event["data"]["status"]


def events_have_no_gaps(record):
    for expected, event in enumerate(record.events, 1):
        if event["data"]["seq"] != expected:
            yield f"the log has seq {event['data']['seq']} in place {expected}"
            break
    for subscriber, seen in record.seen.items():
        for got, logged in zip_longest(seen, map(fingerprint, record.events)):
            if got != logged:
                yield f"the subscriber on {subscriber} got {got} where the log has {logged}"
                break


def the_tasks_agree_with_the_log(record):
    fields = ("title", "status", "version", "attempt", "assignee")
    last = {event["subject"]: event["data"] for _, event in _steps(record)}
    yield from _differences("the log", last, "the tasks", _by_id(record.tasks), fields)
    logged = {
        event["data"]["seq"]: {"task": event["subject"], "text": event["data"]["text"]}
        for event in record.events
        if "text" in event["data"]
    }
    notes = {note["seq"]: note for note in record.notes}
    yield from _differences("the log", logged, "the notes", notes, ("task", "text"))


def the_board_agrees_with_the_tasks(record):
    kept, rebuilt = record.boards
    counts = Counter(task["status"] for task in record.tasks if task["kind"] != "project")
    tasks, fields = _by_id(record.tasks), ("title", "status", "assignee")
    for name, board in (("the board", kept), ("the rebuilt board", rebuilt)):
        yield from _differences("the tasks", tasks, name, _by_id(board["cards"]), fields)
        if Counter(board["counts"]) != counts:
            yield f"{name} counts {board['counts']}, and the tasks are {dict(counts)}"
    for part in kept.keys() - {"seq"}:
        if kept[part] != rebuilt[part]:
            yield f"the board's {part} changed when it was rebuilt"


def a_launch_makes_one_session(record):
    open_launches, running = defaultdict(set), set()
    for event in record.events:
        if event["type"] == "launch.changed":
            task, launch, state = event["subject"], event["data"]["launch"], event["data"]["state"]
            if state != "running":
                open_launches[task].discard(launch)
                continue
            running.add((task, launch))
            open_launches[task].add(launch)
            if len(open_launches[task]) > 1:
                yield f"{task} had two sessions at seq {event['data']['seq']}"
    starts = Counter((each["task"], each["launch"]) for each in record.sessions)
    for task, launch in running | starts.keys():
        if (times := starts[task, launch]) != ((task, launch) in running):
            yield f"the launch {launch} of {task} started its program {times} times"


def workspaces_are_sealed(record):
    """Every title and text of the clients begins with the name of their workspace."""
    replied = (task for each in _acknowledged(record) for _, task in touched_tasks(each))
    logged = (event["data"] for _, event in _steps(record))
    places = {"a reply": replied, "the log": logged, "the tasks": record.tasks}
    for place, rows in places.items():
        for row in rows:
            if "title" in row and row["title"].partition(" ")[0] != record.workspace:
                yield f"{row['title']!r} of another workspace is in {place}"
    for entry in _acknowledged(record):
        if _trespasses(record, entry):
            yield f"{entry['request']} reached another workspace's task"


def all_work_finishes(record):
    for task in record.tasks:
        if task["status"] not in (Status.COMPLETED, Status.CANCELLED):
            yield f"{task['id']} is still {task['status']}"
        for launch in task["dispatch"]["launches"] if task["dispatch"] else ():
            if launch["state"] != "settled":
                yield f"a launch of {task['id']} is still {launch['state']}"


CHECKS = (
    every_command_is_answered,
    nothing_acknowledged_is_lost,
    nothing_is_applied_twice,
    nothing_refused_is_applied,
    a_task_has_one_holder,
    an_attempt_has_one_winner,
    nothing_starts_before_its_dependencies,
    events_have_no_gaps,
    the_tasks_agree_with_the_log,
    the_board_agrees_with_the_tasks,
    a_launch_makes_one_session,
    workspaces_are_sealed,
    all_work_finishes,
)


def violations(record):
    """By the name of the promise, for those that are broken."""
    return {check.__name__: found for check in CHECKS if (found := list(check(record)))}


def _acknowledged(record):
    return (entry for entry in record.journal if entry["reply"] and entry["reply"]["ok"])


def _trespasses(record, entry):
    task = entry["request"].get("task", "")
    return task.startswith(landmark("")) and task != landmark(record.workspace)


def _steps(record):
    """Each event of a task, with the data of that task's event before it."""
    last = defaultdict(lambda: {"status": None, "attempt": 0, "assignee": None})
    for event in record.events:
        if event["type"].startswith("task."):
            yield last[event["subject"]], event
            last[event["subject"]] = event["data"]


def _requested_dependencies(record):
    """What each task was asked to wait for, with the statuses that end each wait."""
    needs = defaultdict(list)
    for entry in _acknowledged(record):
        request = entry["request"]
        if EVENT_OF.get(request["type"]) != "task.created":
            continue
        enough = {Status.COMPLETED}
        if request.get("until") == "settled":
            enough.add(Status.CANCELLED)
        for asked, task in touched_tasks(entry):
            siblings = [request["tasks"][i]["id"] for i in asked.get("depends_on_indices", ())]
            named = {*request.get("depends_on", ()), *asked.get("depends_on", ()), *siblings}
            needs[task["id"]] = [(each, enough) for each in named]
    return needs


def _by_id(rows):
    return {row["id"]: row for row in rows}


def _differences(name, rows, other_name, other_rows, fields):
    for key in rows.keys() | other_rows.keys():
        one, other = (
            [each[key][field] for field in fields] if key in each else None
            for each in (rows, other_rows)
        )
        if one != other:
            yield f"{key} is {one} in {name}, and {other} in {other_name}"
