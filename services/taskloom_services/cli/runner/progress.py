"""Showing attempts as they start and end: live on a terminal, else as plain lines."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from taskloom.lifecycle import Status
from taskloom_services.cli import layout, output, phrases
from taskloom_services.cli.output import clean, dim
from taskloom_services.cli.runner.attempt import INTERRUPTED, Attempt
from taskloom_services.foundation.processes.command import describe_exit

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

FAILURE_LINES: Final = 5
SPINNER: Final = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAMES_PER_SECOND: Final = 8


class Progress:
    def __init__(self) -> None:
        self.endings: dict[str, str] = {}
        """How the last attempt at each task ended."""
        self._running: list[Attempt] = []
        self._console: Console | None = None

    @contextlib.contextmanager
    def displayed(self) -> Iterator[None]:
        if not output.on_terminal() or output.wants_json():
            yield
            return
        from rich.live import Live

        with Live(
            get_renderable=self._frame, refresh_per_second=FRAMES_PER_SECOND, transient=True
        ) as live:
            self._console = live.console
            yield

    def started(self, attempt: Attempt) -> None:
        self._running.append(attempt)
        if self._console is None:
            self._print([_line("started", attempt, "")])

    def ended(self, attempt: Attempt, ending: str) -> None:
        self._running.remove(attempt)
        self.endings[attempt.job.id] = ending
        lines = [_line(phrases.coloured(ending), attempt, _elapsed(attempt))]
        if ending == Status.FAILED and (process := attempt.process) and process.status:
            last_words = [
                *attempt.output.text.splitlines()[-FAILURE_LINES:],
                describe_exit(process.status),
            ]
            lines += layout.prose("\n".join(last_words), indent="    ")
        self._print(lines)

    def _print(self, lines: list[str]) -> None:
        if self._console:
            self._console.print(_as_rich_text(lines))
        else:
            output.say("\n".join(lines), err=output.wants_json())

    def _frame(self) -> "Text":
        # Called on the display's own thread, so it works on copies.
        running, tally = self._running.copy(), Counter(self.endings.copy().values())
        spinner = SPINNER[int(time.monotonic() * FRAMES_PER_SECOND) % len(SPINNER)]
        rows = ((spinner, each.job.id, _elapsed(each), _activity(each)) for each in running)
        state = phrases.counts({"running": len(running), **tally})
        waiting = "" if running else "Waiting for a ready task. "
        footer = " ".join(filter(None, (state and f"{state}.", dim(f"{waiting}Ctrl-C stops."))))
        return _as_rich_text([*layout.table(rows), footer])


def _line(word: str, attempt: Attempt, elapsed: str) -> str:
    task = attempt.job.task
    # The id has no column of its own, since the width of those to come is not known.
    row = (layout.pad(word, len(INTERRUPTED)), layout.pad(elapsed, 4))
    return "".join(layout.table([(*row, f"{task.id}: {clean(task.title)}")]))


def _elapsed(attempt: Attempt) -> str:
    return dim(phrases.duration(time.monotonic() - attempt.began))


def _activity(attempt: Attempt) -> str:
    title = clean(attempt.job.task.title)
    last_line = attempt.output.text.rpartition("\n")[2]
    return f"{title} · {last_line}" if last_line else title


def _as_rich_text(lines: list[str]) -> "Text":
    from rich.text import Text

    return Text.from_ansi("\n".join(lines))
