"""Reading one task."""

import json
import math
import time
from typing import Final

import click

from taskloom import limits
from taskloom.lifecycle import CLOSED, Status
from taskloom_services.cli import launches, layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines, bold, dim

NOTES_SHOWN: Final = 10


@output.command("taskloom show T-1", "taskloom show T-1 --json")
@parameters.task
def show(task: str) -> None:
    """Show a task and its latest notes."""
    gateway = Gateway()
    result = gateway.query("task.get", task=task)
    output.show(result | {"notes": _all_notes(gateway, task)}, _details)


@output.command("taskloom why launch")
@parameters.task
def why(task: str) -> None:
    """Explain what keeps a task from moving, and how to fix it."""
    output.show(Gateway().query("task.why", task=task), _explanation)


@output.command("taskloom brief T-1 | my-agent")
@parameters.task
def brief(task: str) -> None:
    """Print what an agent needs to start or resume a task, as Markdown."""
    output.show(Gateway().query("task.brief", task=task), lambda shown: [shown["text"].rstrip()])


@output.command("taskloom notes T-1")
@parameters.task
@click.option("--after", type=int, default=0, metavar="SEQ", help="Only those after this one.")
@click.option("-n", "--limit", type=int, metavar="N", help="At most this many.")
def notes(task: str, after: int, limit: int | None) -> None:
    """Print a task's notes, oldest first."""
    gateway = Gateway()
    if limit is None:
        page = {"notes": _all_notes(gateway, task, after), "more": False}
    else:
        page = gateway.query("note.list", task=task, after=after, limit=limit)
    output.show(page, lambda shown: _notes(shown["notes"]))
    if not page["notes"]:
        output.advise(f"No notes. Add one with `taskloom note {task} TEXT`.")


@output.command("taskloom wait login", "taskloom wait T-1 --status in_review --timeout 600")
@parameters.task
@parameters.statuses("Wait for one of these instead")
@click.option(
    "--wait-seconds",
    "--timeout",
    type=click.FloatRange(min=0),
    default=math.inf,
    metavar="S",
    help="Give up after this long, and exit 1.",
)
def wait(task: str, status: list[str] | None, wait_seconds: float) -> None:
    """Wait until a task is completed, failed or cancelled."""
    gateway, wanted = Gateway(), status or sorted(CLOSED)
    deadline = time.monotonic() + wait_seconds
    while True:
        left = min(max(deadline - time.monotonic(), 0), limits.WAIT_SECONDS)
        result = gateway.query("task.wait", task=task, status=wanted, wait_seconds=left)
        reached = result["task"]["status"] in wanted
        if reached or time.monotonic() >= deadline:
            break
    output.show(result, lambda shown: [_headline(shown["task"])])
    if not reached:
        raise click.ClickException(f"The time is up. `taskloom why {task}` says what it waits for.")


def _all_notes(gateway: Gateway, task: str, after: int = 0) -> list[Json]:
    found: list[Json] = []
    while True:
        page = gateway.query("note.list", task=task, after=found[-1]["seq"] if found else after)
        found += page["notes"]
        if not page["more"]:
            return found


def _headline(task: Json) -> str:
    return f"{bold(task['id'])} is {phrases.status(task)}: {layout.one_line(task['title'])}"


def _explanation(result: Json) -> Lines:
    yield _headline(result["task"])
    yield from phrases.causes(result["causes"])
    if result["omitted"]:
        yield dim(f"  There are {result['omitted']:,} more causes.")
    elif not result["causes"]:
        yield "  Nothing holds it back."


def _details(result: Json) -> Lines:
    task, all_notes = result["task"], result["notes"]
    yield bold(f"{task['id']}: {layout.one_line(task['title'])}")
    yield from layout.facts(_standing(task) | launches.facts(task) | _times(task))
    texts = {
        "Description": task["description"],
        "Acceptance criteria": "\n".join(f"- {each}" for each in task["acceptance_criteria"]),
        "Context": task["context_notes"],
        "Deliverables": "\n".join(f"- {each}" for each in task["deliverables"]),
    }
    for heading, text in texts.items():
        yield from layout.section(heading, layout.prose(text))
    yield from launches.sections(task)
    yield from layout.section("Notes", _notes(all_notes[-NOTES_SHOWN:], indent="  "))
    if len(all_notes) > NOTES_SHOWN:
        yield dim(f"  `taskloom notes {task['id']}` prints all {len(all_notes):,}.")
    if task["status"] == Status.BLOCKED:
        yield from ("", dim(f"`taskloom why {task['id']}` says how to free it."))


def _standing(task: Json) -> dict[str, str | None]:
    members = task["progress"]
    dependencies = (
        f"{each} (until settled)" if each in task["until_settled"] else each
        for each in task["depends_on"]
    )
    return {
        "Status": phrases.status(task),
        "Priority": phrases.coloured(task["priority"]),
        "Kind": task["kind"],
        "Project": task["project"],
        "Progress": members
        and phrases.progress(members["completed"], members["total"] - members["cancelled"]),
        "Assignee": task["assignee"],
        "Attempt": str(task["attempt"] or ""),
        "Retries": task["max_retries"] and f"{task['retry_count']} of {task['max_retries']}",
        "Review": task["review_required"] and f"by {task['reviewer'] or 'a manager'}",
        "Approved by": task["approved_by"],
        "On hold": task["hold"],
        "Depends on": ", ".join(dependencies),
        "Waits for": ", ".join(task["blocked_by"]),
        "Stuck on": ", ".join(task["stuck_on"]),
        "Tags": ", ".join(task["tags"]),
        "Scope": ", ".join(task["scope"]),
        "Metadata": task["metadata"] and json.dumps(task["metadata"], ensure_ascii=False),
        "Version": str(task["version"]),
    }


def _times(task: Json) -> dict[str, str | None]:
    return {
        "Created": f"{phrases.when(task['created_at'])} by {task['created_by']}",
        "Scheduled": phrases.when(task["scheduled_at"]),
        "Due": phrases.when(task["due"]),
        "Claimed": phrases.when(task["claimed_at"]),
        "Overdue at": phrases.when(task["overdue_at"]),
        "Lease ends": phrases.when(task["lease_expires_at"]),
        "Next retry": phrases.when(task["retry_at"]),
        "Closed": phrases.when(task["completed_at"]),
    }


def _notes(found: list[Json], indent: str = "") -> Lines:
    for note in found:
        about = f"{note['kind']}, {phrases.when(note['created_at'])}"
        yield f"{indent}{bold(note['actor'])} {dim(about)}"
        yield from layout.prose(note["text"], indent + "  ")
