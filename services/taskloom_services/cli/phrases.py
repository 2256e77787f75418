"""How statuses, times, tasks and causes read, the same in every command."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Final

import click

from taskloom.lifecycle import Priority, Status
from taskloom_services.cli import layout
from taskloom_services.cli.output import Json, Lines, dim

IDS_SHOWN: Final = 10
BAR_WIDTH: Final = 20

_COLOURS: Final[Mapping[str, str]] = {
    Status.BLOCKED: "yellow",
    Status.CLAIMED: "cyan",
    Status.IN_PROGRESS: "cyan",
    Status.IN_REVIEW: "magenta",
    Status.COMPLETED: "green",
    Status.FAILED: "red",
    Status.CANCELLED: "bright_black",
    Priority.CRITICAL: "red",
    Priority.HIGH: "yellow",
    Priority.LOW: "bright_black",
    "stuck": "red",
    "online": "green",
    "paused": "yellow",
    "offline": "red",
    "running": "cyan",
}


def coloured(word: str) -> str:
    """A status or a priority in its colour."""
    return click.style(word, fg=_COLOURS[word]) if word in _COLOURS else word


def status(task: Json) -> str:
    stuck = task["status"] == Status.BLOCKED and task.get("stuck_on")
    return coloured(task["status"]) + (f" ({coloured('stuck')})" if stuck else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {coloured(name)}" for name, number in by_name.items() if number)


def ids(names: Sequence[str]) -> str:
    rest = f" and {len(names) - IDS_SHOWN:,} more" if len(names) > IDS_SHOWN else ""
    return ", ".join(names[:IDS_SHOWN]) + rest


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:.0f}s"


def relative(moment: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    return f"in {duration(-seconds)}" if seconds < -1 else f"{duration(abs(seconds))} ago"


def local(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M:%S}"


def when(moment: str | None) -> str | None:
    return moment and f"{local(moment)} ({relative(moment)})"


def progress(done: int, total: int) -> str:
    filled = BAR_WIDTH * done // total if total else 0
    bar = click.style("━" * filled, fg="green") + dim("─" * (BAR_WIDTH - filled))
    return f"{bar} {done:,}/{total:,}"


def usage(spent: Json) -> str:
    """Empty where the runtime has reported nothing."""
    tokens = f"{spent['input_tokens']:,} tokens in, {spent['output_tokens']:,} out"
    cost = f"${spent['cost']:,.2f}" if spent["cost"] >= 0.01 else "under $0.01"
    known = {cost: spent["cost"], tokens: spent["input_tokens"] or spent["output_tokens"]}
    return ", ".join(text for text, is_known in known.items() if is_known)


def to_run(command: str) -> str:
    return click.style(f"$ {command}", fg="cyan")


def task_table(tasks: Iterable[Json]) -> Lines:
    rows = (
        (each["id"], status(each), coloured(each["priority"]), each["assignee"] or "", _title(each))
        for each in tasks
    )
    return layout.table(rows, ("ID", "STATUS", "PRIORITY", "ASSIGNEE", "TITLE"))


def causes(found: Iterable[Json]) -> Lines:
    """Causes that one command cures stand together above it."""
    by_cure: dict[str | None, list[str]] = {}
    for cause in found:
        by_cure.setdefault(cause["command"], []).append(cause["message"])
    for cure, messages in by_cure.items():
        for message in messages:
            yield from layout.prose(message)
        if cure:
            yield f"    {to_run(cure)}"


def held_up(counts_by_culprit: Mapping[str, int]) -> Lines:
    for culprit, number in list(counts_by_culprit.items())[:IDS_SHOWN]:
        yield f"  {culprit} holds up {count(number, 'task')} in all."


def _title(task: Json) -> str:
    return f"{task['title']}{' (project)' if task['kind'] == 'project' else ''}"
