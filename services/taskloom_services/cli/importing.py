"""Importing another tool's tasks."""

import codecs
import gc
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from taskloom.errors import Refusal
from taskloom_services.cli import layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines

if TYPE_CHECKING:
    from rich.progress import Progress

    from taskloom_services.importers.planning import Plan

FORMATS: Final = ("beads", "taskmaster", "backlog", "obsidian", "csv", "taskloom")
#: Every row lives until the end, so looking for garbage often only doubles the time to plan.
GC_THRESHOLD: Final = 100_000
PREFIX_CHARACTERS: Final = 15
ENTRIES_SHOWN: Final = 5


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding. Try cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _prefix(text: str) -> str:
    from taskloom_services.importers.planning.identity import is_legal

    if len(text) > PREFIX_CHARACTERS or not is_legal(f"{text}1"):
        raise ValueError(f"Use at most {PREFIX_CHARACTERS} of the characters of an id, as in web-.")
    return text


@output.command(
    "taskloom import . --dry-run",
    "taskloom import .beads/issues.jsonl",
    "taskloom import tasks.csv --dates day-first --prefix web-",
    name="import",
)
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--format", "name", type=parameters.choice(FORMATS), help="The default is to recognise it."
)
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
@click.option("--prefix", type=_prefix, metavar="TEXT", help="Put this before every id.")
@click.option(
    "--dates", type=parameters.choice(["day-first", "month-first"]), help="How to read 01/02/2030."
)
@click.option("--encoding", type=_encoding, metavar="NAME", help="For a file that is not UTF-8.")
@click.option("--all", "show_all", is_flag=True, help="List all that is changed or skipped.")
def import_(
    path: Path,
    name: str | None,
    dry_run: bool,
    prefix: str | None,
    dates: str | None,
    encoding: str | None,
    show_all: bool,
) -> None:
    """Bring in the tasks of beads, Taskmaster, Backlog.md, Obsidian, a CSV or an export.

    PATH is a file, or a repository's folder. The report accounts for every row and link.
    Importing again adds what is new and overwrites nothing. It needs an admin's key.
    """
    from taskloom_services.importers import formats, planning, report
    from taskloom_services.importers.formats.source import Source
    from taskloom_services.importers.workspace import Workspace

    gc.set_threshold(GC_THRESHOLD)
    gateway = Gateway()
    with _progress() as progress:
        stage = progress.add_task("Reading", total=None)
        name, source = formats.recognise(Source(path, encoding), name)
        rows = formats.read_rows(name, source, dates == "day-first" if dates else None)
        progress.update(stage, description=f"Planning {phrases.count(len(rows), 'row')}")
        plan = planning.plan_import(rows, Workspace.read(gateway), prefix or "")
        if not dry_run:
            progress.update(stage, description="Importing", total=len(plan.steps))
            for sent in _send(gateway, plan):
                progress.update(stage, completed=sent)
    result: Json = {"format": name, "path": str(source.path), "dry_run": dry_run}
    result |= report.account_for(plan)
    if not output.wants_json():
        result |= {part: [e for e in result[part] if e["why"]] for part in ("rows", "links")}
    output.show(result, lambda shown: _report(shown, None if show_all else ENTRIES_SHOWN))


def _progress() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def _send(gateway: Gateway, plan: "Plan") -> Iterator[int]:
    """After each command, how many tasks are in."""
    from taskloom_services.importers.batches import batches

    sent = 0
    for done, fields in batches(plan):
        try:
            gateway.command("task.import", **fields)
        except Refusal as refusal:
            refusal.hint += (
                f" {sent:,} of {len(plan.steps):,} tasks are in: import again for the rest."
            )
            raise
        sent = done
        yield sent


def _report(result: Json, shown: int | None) -> Lines:
    counts = result["counts"]
    added = phrases.count(counts["rows"]["imported"] + counts["rows"]["changed"], "task")
    source = f"{result['path']} ({result['format']})"
    if result["dry_run"]:
        yield f"Would import {added} from {source}. Nothing was changed."
    else:
        yield output.success(f"Imported {added} from {source}.")
    rolled_up = [f"{project} becomes {status}" for project, status in result["rolled_up"].items()]
    facts = {
        "Rows": _tally(counts["rows"]),
        "Links": _tally(counts["links"]),
        "Notes": counts["notes"] and f"{counts['notes']:,}",
        "Statuses": phrases.counts(counts["statuses"]),
        "Projects": counts["projects"] and f"{counts['projects']:,} of the tasks",
        "Projects here": phrases.ids(rolled_up),
    }
    yield from layout.facts(facts, indent="  ")
    for part in ("rows", "links"):
        yield from _findings(part, result[part], shown)


def _tally(counts: Json) -> str | None:
    outcomes = phrases.counts({name: count for name, count in counts.items() if name != "total"})
    return f"{counts['total']:,}: {outcomes}" if outcomes else None


def _findings(part: str, entries: list[Json], shown: int | None) -> Iterator[str]:
    groups: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for entry in entries:
        for why in entry["why"]:
            groups[entry["outcome"], why["reason"]].append((_subject(entry), why["detail"]))
    for (outcome, reason), found in sorted(groups.items()):
        lines = [f"  {layout.one_line(f'{who}: {detail}')}" for who, detail in found[:shown]]
        if len(found) > len(lines):
            lines.append(output.dim(f"  and {len(found) - len(lines):,} more: see --all"))
        heading = f"{part.title()} {outcome}: {reason.replace('_', ' ')} ({len(found):,})"
        yield from layout.section(heading, lines)


def _subject(entry: Json) -> str:
    if "target" in entry:
        return f"{entry['task'] or entry['place']} → {entry['target']} ({entry['type']})"
    if entry["task"] and not entry["place"].lower().endswith(".md"):
        return f"{entry['task']} ({entry['place']})"
    return str(entry["task"] or entry["place"])
