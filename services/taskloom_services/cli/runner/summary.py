"""What a run of `work` came to, and what to do next."""

from collections.abc import Mapping

from taskloom.lifecycle import Status
from taskloom.options import Pool
from taskloom_services.cli import layout, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines, bold, dim


def gather(gateway: Gateway, endings: Mapping[str, str], pool: Pool) -> Json:
    # Reading the board also waits for DASHBOARD.md to catch up.
    board = gateway.query("board.get")
    ran: dict[str, list[str]] = {}
    for task, ending in endings.items():
        ran.setdefault(ending, []).append(task)
    still_failed = [task["id"] for task in gateway.all_tasks(status=Status.FAILED, **pool)]
    stuck = list(gateway.all_tasks(stuck=True, **pool))
    return {
        "ran": ran,
        "failed": [task for task in still_failed if task in endings],
        "stuck": {task["id"]: task["stuck_on"] for task in stuck},
        "counts": board["counts"],
        "attention_total": board["attention_total"],
    }


def render(summary: Json) -> Lines:
    tally = {ending: len(tasks) for ending, tasks in summary["ran"].items()}
    if tally:
        total = phrases.count(sum(tally.values()), "task")
        yield from ("", f"{bold(f'Ran {total}')}: {phrases.counts(tally)}.")
    else:
        yield bold("No task was ready.")
    if any(summary["counts"].values()):
        yield f"The workspace has {phrases.counts(summary['counts'])}."
    yield from layout.section("Failed", _failed(summary["failed"]))
    yield from layout.section("Stuck", _stuck(summary["stuck"]))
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
