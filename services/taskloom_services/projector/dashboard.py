"""The board as DASHBOARD.md."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Final

from taskloom.lifecycle import Status
from taskloom.results import Board, Card

BAR_CELLS: Final = 10

# Whatever can start a link, a tag, emphasis, a cell or a formula in CommonMark, GitHub or Obsidian.
_MARKUP: Final = re.compile(r"[\\`*\[\]<>|~&$#%=^!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_BIDI_CONTROLS: Final = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def render(board: Board) -> str:
    return "\n\n".join(_blocks(board)) + "\n"


def _blocks(board: Board) -> Iterator[str]:
    total = sum(board.counts.values())
    yield f"# Taskloom board: {_text(board.workspace)}"
    yield f"As of event {board.seq}. Taskloom rewrites this file after every change."
    if not total:
        yield "No tasks yet. Start with `taskloom add TITLE` or `taskloom plan FILE`."
    yield from _table("Status", ["Status", "Tasks"], [*board.counts.items(), ("total", total)])
    yield from _table(
        "Needs attention",
        ["Task", "Title", "Kind", "Cause", "Next step"],
        [
            (
                _text(each.task),
                _text(each.title),
                each.kind,
                _text(each.message),
                f"`{each.command}`",
            )
            for each in board.attention
        ],
        total=board.attention_total,
    )
    yield from _cards("In progress", board.active, board.active_total)
    yield from _cards("Up next", board.up_next, board.counts[Status.PENDING])
    yield from _cards("Waiting for other tasks", board.blocked, board.blocked_total)
    yield from _table(
        "Projects",
        ["Project", "Title", "Status", "Done"],
        [
            (_text(each.id), _text(each.title), each.status, _bar(each.completed, each.total))
            for each in board.projects
        ],
    )
    yield from _table("Open tasks by priority", ["Priority", "Tasks"], board.priorities.items())
    yield from _table(
        "Agents",
        ["Name", "Working", "In review", "Completed", "Failed"],
        [(_text(a.name), a.working, a.in_review, a.completed, a.failed) for a in board.agents],
    )
    yield from _table(
        "Recent activity",
        ["Time (UTC)", "Event", "Task", "Title", "By"],
        [
            (_time(each.time), each.type, _text(each.task), _text(each.title), _text(each.actor))
            for each in board.recent
        ],
    )


def _cards(heading: str, cards: list[Card], total: int) -> Iterator[str]:
    rows = [
        (_text(c.id), _text(c.title), c.priority, _text(c.assignee or ""), _time(c.since))
        for c in cards
    ]
    return _table(heading, ["Task", "Title", "Priority", "Who", "Since (UTC)"], rows, total=total)


def _table(
    heading: str, columns: Sequence[str], rows: Iterable[Sequence[object]], *, total: int = 0
) -> Iterator[str]:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    if lines:
        yield f"## {heading}"
        yield "\n".join([f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", *lines])
    if total > len(lines):
        yield f"And {total - len(lines):,} more: see `taskloom list`."


def _bar(done: int, total: int) -> str:
    filled = BAR_CELLS * done // total if total else 0
    return f"{'█' * filled}{'░' * (BAR_CELLS - filled)} {done}/{total}"


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"


def _text(text: str) -> str:
    """Somebody's words, as one line that renders as they typed it."""
    if not text.isprintable():
        text = "".join(
            " " if char in _BIDI_CONTROLS or unicodedata.category(char) == "Cc" else char
            for char in text
        )
    return _MARKUP.sub(lambda match: "\\" + match[0], " ".join(text.split()))
