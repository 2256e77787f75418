"""What every command prints: text for people, or JSON for programs.

Colours are made with `click.style`, and `say` drops them wherever they are not wanted.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Final, TypeVar

import click

from taskloom.errors import Refusal
from taskloom_services.foundation.text import clean as clean

Json = dict[str, Any]
Lines = Iterable[str]

_JSON_WANTED: Final = "taskloom.json"

_Command = TypeVar("_Command", bound=click.Command)


class Command(click.Command):
    """A command whose `epilog` is a list of examples, one on each line."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(formatter, self.epilog)


def command(*examples: str, name: str | None = None, **attributes: Any) -> Callable[..., Command]:
    """Like `click.command`, with examples for its help."""
    return click.command(name, cls=Command, epilog="\n".join(examples), **attributes)


def write_examples(formatter: click.HelpFormatter, examples: str | None) -> None:
    if examples:
        with formatter.section("Examples"):
            for example in examples.strip().splitlines():
                formatter.write(f"  $ {example.strip()}\n")


def with_json_option(target: _Command) -> _Command:
    """Give a command, and those under it, the `--json` that `wants_json` reads."""

    def remember(ctx: click.Context, _: click.Parameter, given: bool) -> None:
        ctx.meta[_JSON_WANTED] = given or ctx.meta.get(_JSON_WANTED, False)

    if not any("--json" in parameter.opts for parameter in target.params):
        explanation = "Print the result as JSON."
        target.params.append(
            click.Option(
                ["--json"], is_flag=True, expose_value=False, callback=remember, help=explanation
            )
        )
    if isinstance(target, click.Group):
        for subcommand in target.commands.values():
            with_json_option(subcommand)
    return target


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get(_JSON_WANTED))


def on_terminal() -> bool:
    return sys.stdout.isatty()


def cleaned(value: Any) -> Any:
    """Plain data, with every text in it cleaned."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [cleaned(item) for item in value]
    if isinstance(value, dict):
        return {clean(key): cleaned(item) for key, item in value.items()}
    return value


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line. Whatever others wrote must have been through `clean`."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, err=err, color=False if plain else None)


def show(result: Json, render: Callable[[Json], Lines], *, streaming: bool = False) -> None:
    """Print a result as JSON, or as the lines that `render` makes of a cleaned copy."""
    if wants_json():
        say(json.dumps(result, indent=2 if on_terminal() and not streaming else None))
    elif lines := list(render(cleaned(result))):
        say("\n".join(lines))


def advise(text: str) -> None:
    """Tell a person what to know or do next, where no pipe will read it."""
    if not wants_json():
        say(dim(clean(text)), err=True)


def report(refusal: Refusal) -> None:
    say(f"{click.style('Error:', fg='red', bold=True)} {clean(refusal.message)}", err=True)
    if refusal.hint:
        say(clean(refusal.hint), err=True)
    if wants_json():
        say(json.dumps({"error": refusal.to_wire()}))


def bold(text: str) -> str:
    return click.style(text, bold=True)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def success(text: str) -> str:
    return f"{click.style('✓', fg='green')} {text}"
