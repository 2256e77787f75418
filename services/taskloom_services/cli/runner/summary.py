"""What a run of `work` came to, and what to do next."""

from collections.abc import Mapping
from typing import Final

from msgspec import convert

from taskloom import limits
from taskloom.lifecycle import WAITING, Kind, Status
from taskloom.options import Pool
from taskloom.task import Task
from taskloom_services.cli import layout, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines, bold, dim
from taskloom_services.foundation.holdups import held_up

ROLL_UP_SECONDS: Final = 2


def _settled_board(gateway: Gateway) -> Json:
    """The board once finished projects have completed. Reading it also waits for DASHBOARD.md."""
    waited: set[str] = set()
    while True:
        board = gateway.query("board.get")
        finished = (
            project["id"]
            for project in board["projects"]
            if project["status"] in WAITING and 0 < project["completed"] == project["total"]
        )
        project = next((each for each in finished if each not in waited), None)
        if project is None:
            return board
        gateway.query("task.wait", task=project, wait_seconds=ROLL_UP_SECONDS)
        waited.add(project)


def gather(gateway: Gateway, endings: Mapping[str, str], pool: Pool, actor: str) -> Json:
    board = _settled_board(gateway)
    ran: dict[str, list[str]] = {}
    for task, ending in endings.items():
        ran.setdefault(ending, []).append(task)
    still_failed = [task["id"] for task in gateway.all_tasks(status=Status.FAILED, **pool)]
    stuck = list(gateway.all_tasks(stuck=True, **pool))
    failed = [task for task in still_failed if task in endings]
    culprits = {*failed, *(each for task in stuck for each in task["stuck_on"])}
    return {
        "ran": ran,
        "failed": failed,
        "stuck": {task["id"]: task["stuck_on"] for task in stuck},
        "held_up": _held_up(gateway, culprits, board["counts"]),
        "assigned_to_others": _assigned_to_others(gateway, pool, actor),
        "counts": board["counts"],
        "attention_total": board["attention_total"],
    }


def _held_up(gateway: Gateway, culprits: set[str], counts: Mapping[str, int]) -> dict[str, int]:
    statuses = [Status.BLOCKED, Status.FAILED]
    if not culprits or sum(counts[status] for status in statuses) > limits.PROJECT_TASKS:
        return {}
    tasks = [
        *gateway.all_tasks(status=statuses),
        *gateway.all_tasks(status=Status.PENDING, kind=Kind.PROJECT),
    ]
    found = held_up(convert(tasks, list[Task]))
    return {culprit: number for culprit, number in found.items() if culprit in culprits}


def _assigned_to_others(gateway: Gateway, pool: Pool, actor: str) -> dict[str, list[str]]:
    by_actor: dict[str, list[str]] = {}
    for task in gateway.all_tasks(ready=True, unassigned=False, **pool):
        if task["assigned_to"] not in (None, actor):
            by_actor.setdefault(task["assigned_to"], []).append(task["id"])
    return by_actor


def render(summary: Json) -> Lines:
    tally = {ending: len(tasks) for ending, tasks in summary["ran"].items()}
    others = summary["assigned_to_others"]
    if tally:
        total = phrases.count(sum(tally.values()), "task")
        yield from ("", f"{bold(f'Ran {total}')}: {phrases.counts(tally)}.")
    else:
        yield bold(f"No task was ready{' for this worker' if others else ''}.")
    if any(summary["counts"].values()):
        yield f"The workspace has {phrases.counts(summary['counts'])}."
    yield from layout.section("Failed", _failed(summary["failed"]))
    yield from layout.section("Stuck", _stuck(summary["stuck"]))
    yield from layout.section("Held up", phrases.held_up(summary["held_up"]))
    yield from layout.section("Ready, but assigned to somebody else", _assigned(others))
    if summary["attention_total"] and not (summary["failed"] or summary["stuck"]):
        yield dim("Some tasks need you. `taskloom board` lists them.")


def _failed(tasks: list[str]) -> Lines:
    for task in tasks[: phrases.IDS_SHOWN]:
        steps = (phrases.to_run(f"taskloom {verb} {task}") for verb in ("show", "retry"))
        yield f"  {task}  {'  '.join(steps)}"
    if len(tasks) > phrases.IDS_SHOWN:
        yield f"  For all {len(tasks):,}: {phrases.to_run('taskloom list --status failed')}"


def _stuck(stuck_on: Mapping[str, list[str]]) -> Lines:
    behind: dict[str, list[str]] = {}
    for task, culprits in stuck_on.items():
        behind.setdefault(phrases.ids(culprits), []).append(task)
    for culprit, tasks in list(behind.items())[: phrases.IDS_SHOWN]:
        yield from layout.prose(f"Behind {culprit}: {phrases.ids(tasks)}")
        yield f"    {phrases.to_run(f'taskloom why {tasks[0]}')}"
    if len(behind) > phrases.IDS_SHOWN:
        yield f"  For all {len(stuck_on):,}: {phrases.to_run('taskloom list --stuck')}"


def _assigned(by_actor: Mapping[str, list[str]]) -> Lines:
    for actor, tasks in list(by_actor.items())[: phrases.IDS_SHOWN]:
        yield from layout.prose(f"{actor}: {phrases.ids(tasks)}")
    if by_actor:
        advice = "Work as that agent with `--as NAME`, or run `taskloom assign ID --clear`."
        yield from map(dim, layout.prose(advice))
