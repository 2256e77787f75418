"""The views that sum up a workspace or a project."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Final

import click

from taskloom.errors import Unavailable
from taskloom.lifecycle import Status
from taskloom_services.cli import completion, layout, output, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines, bold, dim

ROWS_SHOWN: Final = 8
REFRESH_SECONDS: Final = 0.5


@output.command("taskloom board", "taskloom board --watch")
@click.option("-w", "--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
@click.option("--rebuild", is_flag=True, help="First rebuild it from the event log.")
def board(watch: bool, rebuild: bool) -> None:
    """Show what needs you, who works on what, and what comes next."""
    gateway = Gateway()
    if rebuild:
        gateway.command("board.rebuild")
    first = gateway.query("board.get")
    if not watch:
        output.show(first, _board)
    elif output.on_terminal() and not output.wants_json():
        _redraw(_snapshots(gateway, first))
    else:
        _print_changes(_snapshots(gateway, first))


@output.command("taskloom project login")
@click.argument("project", metavar="ID", shell_complete=completion.project_ids)
def project(project: str) -> None:
    """Show how far a project is, and what holds it up."""
    output.show(Gateway().query("project.status", project=project), _project)


def _snapshots(gateway: Gateway, latest: Json) -> Iterator[Json | None]:
    """None stands for a server that is not answering."""
    yield latest
    while True:
        time.sleep(REFRESH_SECONDS)
        snapshot = None
        with contextlib.suppress(Unavailable):
            snapshot = gateway.query("board.get")
        yield snapshot


def _print_changes(snapshots: Iterator[Json | None]) -> None:
    printed = None
    for snapshot in snapshots:
        if snapshot and snapshot["seq"] != printed:
            output.show(snapshot, lambda shown: [*_board(shown), ""], streaming=True)
            printed = snapshot["seq"]


def _redraw(snapshots: Iterator[Json | None]) -> None:
    from rich.live import Live
    from rich.text import Text

    with Live(screen=True, auto_refresh=False) as screen:
        for snapshot in snapshots:
            lines = _board(output.cleaned(snapshot)) if snapshot else ["Waiting for the server…"]
            screen.update(Text.from_ansi("\n".join(lines)), refresh=True)


def _board(shown: Json) -> Lines:
    counts = shown["counts"]
    if not any(counts.values()) and not shown["projects"]:
        yield f"{bold(shown['workspace'])} has no tasks yet."
        yield dim("Use `taskloom add TITLE` or `taskloom plan FILE`.")
        return
    yield f"{bold(shown['workspace'])}  {_progress(counts)}"
    yield phrases.counts(counts)
    attention = shown["attention"][:ROWS_SHOWN]
    yield from layout.section("Needs attention", phrases.causes(attention))
    yield from _rest(shown["attention_total"] - len(attention))
    projects = [
        (each["id"], phrases.progress(each["completed"], each["total"]), each["title"])
        for each in shown["projects"]
    ]
    recent = [
        (
            dim(phrases.relative(each["time"])),
            each["actor"],
            _verb(each),
            each["task"],
            each["title"],
        )
        for each in shown["recent"][:ROWS_SHOWN]
    ]
    yield from _rows("Active", [_active(card) for card in shown["active"]])
    yield from _rows("Up next", [_queued(card) for card in shown["up_next"]])
    yield from _rows("Projects", projects)
    yield from _rows("Agents", [(each["name"], _load(each)) for each in shown["agents"]])
    yield from _rows("Recent", recent)


def _project(shown: Json) -> Lines:
    project = shown["project"]
    yield bold(f"{project['id']}: {layout.one_line(project['title'])}")
    yield f"{phrases.status(project)}  {_progress(shown['counts'])}"
    yield phrases.counts(shown["counts"])
    yield from layout.facts({"Spent": phrases.usage(shown["usage"])})
    yield from layout.section("Held up", phrases.held_up(shown["held_up"]))
    for heading, causes in (("Stuck", shown["stuck"]), ("Overdue", shown["overdue"])):
        yield from layout.section(heading, phrases.causes(causes[:ROWS_SHOWN]))
        yield from _rest(len(causes) - ROWS_SHOWN)
    working = [(actor, ", ".join(tasks)) for actor, tasks in shown["working"].items()]
    yield from _rows("Working", working)
    blocked = [(each["task"], _obstacle(each)) for each in shown["blocked"]]
    yield from _rows("Blocked", blocked, total=shown["counts"].get(Status.BLOCKED, 0))
    yield from layout.section("Critical path", layout.prose(" → ".join(shown["critical_path"])))


def _progress(counts: dict[str, int]) -> str:
    wanted = sum(counts.values()) - counts.get(Status.CANCELLED, 0)
    return phrases.progress(counts.get(Status.COMPLETED, 0), wanted)


def _rows(heading: str, rows: Sequence[Sequence[str]], total: int = 0) -> Lines:
    yield from layout.section(heading, layout.table(rows[:ROWS_SHOWN], indent="  "))
    if len(rows) > ROWS_SHOWN:
        yield from _rest(total - ROWS_SHOWN) if total else [dim("  …")]


def _rest(number: int) -> Lines:
    return [dim(f"  … and {number:,} more")] if number > 0 else []


def _active(card: Json) -> Sequence[str]:
    since = dim(phrases.relative(card["since"]))
    return card["id"], phrases.status(card), card["assignee"] or "", since, card["title"]


def _queued(card: Json) -> Sequence[str]:
    return card["id"], phrases.coloured(card["priority"]), card["assignee"] or "", card["title"]


def _load(agent: Json) -> str:
    return phrases.counts({name: number for name, number in agent.items() if name != "name"})


def _verb(activity: Json) -> str:
    return phrases.coloured(activity["type"].removeprefix("task."))


def _obstacle(blocked: Json) -> str:
    if blocked["hold"]:
        return f"on hold: {blocked['hold']}"
    return f"waits for {phrases.ids(blocked['blocked_by'])}"
