"""`taskloom logs`: what a task's sessions were told, said and did."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Final

import click

from taskloom.errors import Unavailable
from taskloom_services.cli import launches, layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines, bold, dim
from taskloom_services.cli.transcripts import Transcripts, has_ended

POLL_SECONDS: Final = 0.25

_COLOURS: Final[Mapping[str, str]] = {"prompt": "magenta", "tool": "cyan", "permission": "yellow"}
_KIND_WIDTH: Final = len("permission")
_MARGIN: Final = " " * (len("00:00:00 ") + _KIND_WIDTH + 1)


@output.command("taskloom logs T-1", "taskloom logs T-1 --follow --no-prompts")
@parameters.task
@click.option("-f", "--follow", is_flag=True, help="Go on until the task is closed.")
@click.option("--no-prompts", is_flag=True, help="Leave out what the sessions were told.")
def logs(task: str, follow: bool, no_prompts: bool) -> None:
    """Print the transcripts of a task's sessions, oldest first.

    With --follow and --json, each entry is one line.
    """
    gateway, page = Gateway(), _Page()
    found = gateway.query("task.get", task=task)["task"]
    if found["kind"] == "project":
        raise click.UsageError(f"{task} is a project. Name one of its tasks.")

    def is_wanted(entry: Json) -> bool:
        return not (no_prompts and entry["kind"] == "prompt")

    if follow:
        _advise_of_errors(found)
        for entry in filter(is_wanted, _follow(task)):
            output.show(entry, page.lines, streaming=True)
        return
    entries = Transcripts(task).read(gateway)
    output.show({"entries": list(filter(is_wanted, entries))}, page.all_lines)
    _advise_of_errors(found)
    if not entries:
        output.advise(f"{task} has no transcript. `taskloom why {task}` says how it stands.")


def _follow(task: str) -> Iterator[Json]:
    transcripts, is_away = Transcripts(task), False
    while True:
        try:
            gateway = Gateway()  # A local server may come back on another port.
            # Asked first: whatever was stored before the end is then in this read.
            ended = has_ended(gateway.query("task.get", task=task)["task"])
            yield from transcripts.read(gateway)
        except Unavailable:
            if not is_away:
                output.advise("Waiting for the server…")
            ended, is_away = False, True
        else:
            is_away = False
        if ended:
            return
        time.sleep(POLL_SECONDS)


def _advise_of_errors(task: Json) -> None:
    """A launch that fails before its session exists leaves no transcript."""
    for launch in launches.of(task):
        if launch["error"] and launch["state"] != "settled":
            output.advise(f"The launch of {launch['agent']} is failing: {launch['error']}")


class _Page:
    """Heads each run of entries that come from one session."""

    def __init__(self) -> None:
        self._session: str | None = None

    def all_lines(self, result: Json) -> Lines:
        return (line for entry in result["entries"] for line in self.lines(entry))

    def lines(self, entry: Json) -> Lines:
        if entry["session"] != self._session:
            yield from [""] if self._session else []
            who = f"{entry['agent']} ({entry['purpose']})" if entry["agent"] else "An earlier agent"
            about = f"session {entry['session']}, {phrases.local(entry['time'])}"
            yield f"{bold(who)} {dim(about)}"
            self._session = entry["session"]
        clock = f"{datetime.fromisoformat(entry['time']).astimezone():%H:%M:%S}"
        kind = layout.one_line(entry["kind"]).ljust(_KIND_WIDTH)
        colour = _COLOURS.get(entry["kind"], "bright_black")
        first, *rest = list(layout.prose(entry["text"], _MARGIN)) or [""]
        yield f"{dim(clock)} {click.style(kind, fg=colour)} {first.removeprefix(_MARGIN)}"
        yield from rest
