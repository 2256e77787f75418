"""Whatever command a hint or a page tells somebody to run exists, with its options."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import click
import pytest

from taskloom_services.cli.app import taskloom

ROOT = Path(__file__).parents[2]
CONTEXT = click.Context(taskloom)
#: At the start of a line or of a quoted span, or after a shell's prompt.
SPELLED = re.compile(r"(?m)(?:^\s*|`|\$ |\$\(|\| )taskloom ([a-z][a-z-]*+)(?!/)([^`\n|#;]*)")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def pages() -> Iterator[tuple[Path, str]]:
    for pattern in ("README.md", "docs/*.md", "deploy/*.md", "services/*/gateway/mcp/*.md"):
        yield from ((path, path.read_text()) for path in ROOT.glob(pattern))


def strings() -> Iterator[tuple[Path, str]]:
    for path in (*ROOT.glob("shared/**/*.py"), *ROOT.glob("services/**/*.py")):
        if "node_modules" not in path.parts:
            yield from ((path, text) for text in texts_in(ast.parse(path.read_text())))


def texts_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.JoinedStr(parts):
            yield "".join(str(one.value) if isinstance(one, ast.Constant) else "X" for one in parts)
        case ast.Constant(str(text)):
            yield text
        case _:
            for child in ast.iter_child_nodes(node):
                yield from texts_in(child)


def exists(verb: str, rest: str) -> bool:
    command = taskloom.get_command(CONTEXT, verb)
    if isinstance(command, click.Group) and rest.split():
        command = command.commands.get(rest.split()[0])
    if command is None:
        return False
    known = {
        name for each in command.get_params(CONTEXT) for name in (*each.opts, *each.secondary_opts)
    }
    return set(OPTION.findall(rest.partition(" -- ")[0])) <= known


@pytest.mark.parametrize("texts", [pages, strings])
def test_every_command_that_is_spelled_out_exists(texts) -> None:
    spelled = {
        (path.name, verb, rest) for path, text in texts() for verb, rest in SPELLED.findall(text)
    }

    assert {"why", "logs", "up"} <= {verb for _, verb, _ in spelled}
    assert sorted(each for each in spelled if not exists(*each[1:])) == []


def test_the_manual_lists_every_command() -> None:
    manual = (ROOT / "docs" / "cli.md").read_text()
    names = taskloom.list_commands(CONTEXT)

    assert [name for name in names if not re.search(rf"(`|taskloom ){name}[` ]", manual)] == []
