"""The board as DASHBOARD.md."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Final

from taskloom.lifecycle import Status
from taskloom.results import Board, Card
from taskloom_services.foundation.markdown import escaped

BAR_CELLS: Final = 10


def render(board: Board) -> str:
    return "\n\n".join(_blocks(board)) + "\n"


def _blocks(board: Board) -> Iterator[str]:
    total = sum(board.counts.values())
    yield f"# Taskloom board: {escaped(board.workspace)}"
    yield f"As of event {board.seq}. Taskloom rewrites this file after every change."
    if not total:
        yield "No tasks yet. Start with `taskloom add TITLE` or `taskloom plan FILE`."
    yield from _table("Status", ["Status", "Tasks"], [*board.counts.items(), ("total", total)])
    yield from _table(
        "Needs attention",
        ["Task", "Title", "Kind", "Cause", "Next step"],
        [
            (
                escaped(each.task),
                escaped(each.title),
                each.kind,
                escaped(each.message),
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
            (escaped(each.id), escaped(each.title), each.status, _bar(each.completed, each.total))
            for each in board.projects
        ],
    )
    yield from _table("Open tasks by priority", ["Priority", "Tasks"], board.priorities.items())
    yield from _table(
        "Agents",
        ["Name", "Working", "In review", "Completed", "Failed"],
        [(escaped(a.name), a.working, a.in_review, a.completed, a.failed) for a in board.agents],
    )
    yield from _table(
        "Recent activity",
        ["Time (UTC)", "Event", "Task", "Title", "By"],
        [
            (
                _time(each.time),
                each.type,
                escaped(each.task),
                escaped(each.title),
                escaped(each.actor),
            )
            for each in board.recent
        ],
    )


def _cards(heading: str, cards: list[Card], total: int) -> Iterator[str]:
    rows = [
        (escaped(c.id), escaped(c.title), c.priority, escaped(c.assignee or ""), _time(c.since))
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
