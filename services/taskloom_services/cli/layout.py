"""Aligning text. On a terminal it is fitted to the width, and in a pipe nothing is cut."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

import click

from taskloom_services.cli.output import Lines, bold, dim, on_terminal

GAP: Final = "  "
NARROWEST_TEXT: Final = 16
WIDEST_PROSE: Final = 100


def table(rows: Iterable[Sequence[str]], headings: Sequence[str] = (), indent: str = "") -> Lines:
    """One line for each row. The last column is unstyled text, and gives way when room is short.

    A column that is empty in every row is left out.
    """
    cells = [[one_line(cell) for cell in row] for row in rows]
    used = [any(column) for column in zip(*cells, strict=True)]
    if headings and cells:
        cells.insert(0, [dim(heading) for heading in headings])
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    for *fixed, last in cells:
        start = indent + "".join(
            pad(cell, width) + GAP
            for cell, width, is_used in zip(fixed, widths, used, strict=False)
            if is_used
        )
        yield fit(start, last if used[-1] else "").rstrip()


def facts(named: Mapping[str, str | None], indent: str = "") -> Lines:
    """Each name beside its value, leaving out the empty ones."""
    given = {name: value for name, value in named.items() if value}
    width = max(map(len, given), default=0)
    return (f"{indent}{dim(name.ljust(width))}{GAP}{one_line(given[name])}" for name in given)


def section(heading: str, lines: Lines) -> Lines:
    body = list(lines)
    return ["", bold(heading), *body] if body else []


def prose(text: str, indent: str = "  ") -> Iterator[str]:
    """Indented, so that what somebody wrote cannot pass for our own lines."""
    width = min(shutil.get_terminal_size().columns, WIDEST_PROSE) - len(indent)
    for line in text.strip("\n").splitlines():
        parts = textwrap.wrap(line, max(width, NARROWEST_TEXT)) if on_terminal() else [line]
        yield from ((indent + part).rstrip() for part in parts or [""])


def fit(start: str, text: str) -> str:
    """Both on one line, with the text shortened to the room that a terminal has left."""
    if not on_terminal():
        return start + text
    room = max(shutil.get_terminal_size().columns - width_of(start), NARROWEST_TEXT)
    if width_of(text) <= room:
        return start + text
    from rich.cells import set_cell_size

    return start + set_cell_size(click.unstyle(text), room - 1) + "…"


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def width_of(text: str) -> int:
    plain = click.unstyle(text)
    if plain.isascii():
        return len(plain)
    from rich.cells import cell_len

    return cell_len(plain)


def one_line(text: str) -> str:
    return " ".join(text.expandtabs(1).splitlines())
