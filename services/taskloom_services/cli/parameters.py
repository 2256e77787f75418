"""The arguments and options that commands share. Each is named after a message's field."""

import functools
import re
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Final

import click

from taskloom import limits
from taskloom.lifecycle import STATUS_ALIASES, Kind, Priority, Status, Until
from taskloom_services.cli import completion
from taskloom_services.cli.output import Json

Decorator = Callable[[Any], Any]

#: What `none` becomes, as click uses None for an option that was left out.
_NULL: Final = object()
_SECONDS: Final = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def given(fields: Json) -> Json:
    """The options that were typed, as a request's fields."""
    return {
        name: None if value is _NULL else value
        for name, value in fields.items()
        if value is not None
    }


def combine(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, each: each(f), decorators[::-1], function)


def choice(values: Iterable[str]) -> "click.Choice[str]":
    return click.Choice([str(value) for value in values], case_sensitive=False)


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, default=None, help=help)


def several(
    *names: str, convert: Callable[[str], str] = str, commas: bool = True, **attributes: Any
) -> Decorator:
    """An option that can be repeated. An empty value gives an empty list."""

    def collect(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> list[str] | None:
        items = ",".join(typed).split(",") if commas else typed
        return [convert(item.strip()) for item in items if item.strip()] if typed else None

    return click.option(*names, multiple=True, callback=collect, **attributes)


def several_of(name: str, values: Iterable[str], help: str) -> Decorator:
    options = [str(value) for value in values]
    known = choice(options)
    return several(
        name,
        convert=lambda item: known.convert(STATUS_ALIASES.get(item.lower(), item), None, None),
        metavar=name.removeprefix("--").upper(),
        shell_complete=lambda _, __, typed: [each for each in options if each.startswith(typed)],
        help=f"{help}: {', '.join(options)}.",
    )


def text(typed: str) -> str:
    if typed != "-":
        return typed
    # One byte over the limit is enough for the server to refuse it.
    return sys.stdin.buffer.read(limits.TEXT_BYTES + 1).decode(errors="replace")


def name_or_none(typed: str) -> object:
    return _NULL if typed in ("", "none") else typed


def moment(typed: str) -> object:
    """A time without a zone is local. A bare date is left for the server to read."""
    if name_or_none(typed) is _NULL or re.fullmatch(r"\d{4}-\d\d-\d\d", typed):
        return name_or_none(typed)
    try:
        if later := re.fullmatch(r"\+?(\d+)([smhdw])", typed):
            delay = timedelta(seconds=int(later[1]) * _SECONDS[later[2]])
            return (datetime.now(UTC) + delay).isoformat()
        return datetime.fromisoformat(typed).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        raise ValueError(
            f"{typed!r} is not a time. Write 2030-01-31, '2030-01-31 09:00', +90m, +2d or none."
        ) from None


def statement(field: str, help: str, *, required: bool = False) -> Decorator:
    """A text that comes either as the last argument or as an option."""

    def accept_either(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def merged(*, positional: str | None, **fields: Any) -> None:
            if positional is not None and fields[field] is not None:
                raise click.UsageError(f"Give the {field} once: as an argument or as --{field}.")
            if positional is not None:
                fields[field] = positional
            if required and fields[field] is None:
                raise click.UsageError(f"Give the {field} after the task's id, or as --{field}.")
            function(**fields)

        return merged

    metavar = field.upper() if required else f"[{field.upper()}]"
    return combine(
        click.argument("positional", metavar=metavar, type=text, required=False),
        click.option(f"--{field}", type=text, help=f"{help} '-' reads standard input."),
        accept_either,
    )


task: Final = click.argument(
    "task", metavar="ID", envvar="TASKLOOM_TASK", shell_complete=completion.task_ids
)
optional_task: Final = click.argument(
    "task", metavar="[ID]", required=False, shell_complete=completion.task_ids
)
guards: Final = combine(
    click.option(
        "--expected-version", type=int, metavar="N", help="Refuse unless it is at this version."
    ),
    click.option("--attempt", type=int, metavar="N", help="Refuse unless this is its attempt."),
)
until: Final = click.option(
    "--until", type=choice(Until), help="With settled, a cancellation also meets a dependency."
)
project_filter: Final = click.option(
    "--project", metavar="ID", shell_complete=completion.project_ids, help="Only in this project."
)
tag_filter: Final = several("--tag", "--tags", "tags", metavar="TAG", help="Only with these tags.")
pool: Final = combine(
    project_filter,
    click.option("--kind", type=choice(Kind), help="Only of this kind."),
    tag_filter,
)
review: Final = combine(
    click.option(
        "--reviewer",
        type=name_or_none,
        metavar="NAME",
        shell_complete=completion.actor_names,
        help="Who may review it, besides managers.",
    ),
    flag("--review-required/--no-review-required", help="Whether it needs approval to complete."),
)
keep_assignment: Final = flag("--keep-assignment", help="Leave it assigned to the same actor.")


def statuses(help: str) -> Decorator:
    return several_of("--status", Status, help)


priorities: Final = several_of("--priority", Priority, "Only of these priorities")
kinds: Final = several_of("--kind", Kind, "Only of these kinds")
