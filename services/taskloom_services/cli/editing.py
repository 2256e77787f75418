"""The commands that write a task's fields and dependencies."""

import json
from typing import Any, Final

import click

from taskloom.lifecycle import STATUS_ALIASES, Kind, Priority, Status
from taskloom_services.cli import completion, output, parameters
from taskloom_services.cli.output import Json
from taskloom_services.cli.parameters import choice, moment, name_or_none, several, text
from taskloom_services.cli.verbs import act, verb


def _json(typed: str) -> object:
    try:
        return json.loads(text(typed))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"""It must be JSON, such as '{{"ticket": 12}}': {error}.""") from None


_DEPENDS_ON: Final = several(
    "--depends-on", metavar="ID", shell_complete=completion.task_ids, help="The tasks it waits for."
)
_TITLE: Final = click.option("--title", help="Its new title.")
_FIELDS: Final = parameters.combine(
    click.option("-d", "--description", type=text, help="What to do. '-' reads standard input."),
    click.option("-p", "--priority", type=choice(Priority), help="How soon it is handed out."),
    click.option("--kind", type=choice(Kind), help="What sort of work it is."),
    click.option(
        "--project",
        type=name_or_none,
        metavar="ID",
        shell_complete=completion.project_ids,
        help="The project it belongs to.",
    ),
    _DEPENDS_ON,
    parameters.until,
    several("--tag", "--tags", "tags", metavar="TAG", help="Labels to filter by."),
    several("--scope", commas=False, metavar="PATH", help="A path to touch. Repeatable."),
    several(
        "--acceptance-criteria", commas=False, metavar="TEXT", help="What must hold. Repeatable."
    ),
    click.option("--context-notes", type=text, help="Background for whoever does it."),
    click.option("--due", type=moment, metavar="TIME", help="A date, a time, or a delay like +2d."),
    click.option("--scheduled-at", type=moment, metavar="TIME", help="No claim before this time."),
    click.option("--timeout-minutes", type=float, metavar="N", help="When it counts as overdue."),
    parameters.review,
    click.option("--max-retries", type=int, metavar="N", help="Retries that need no command."),
    click.option("--retry-delay-minutes", type=float, metavar="N", help="The wait before each."),
    click.option("--metadata", type=_json, metavar="JSON", help="An object of your own."),
)
_EDGES: Final = (
    click.argument("others", metavar="DEPENDENCY...", nargs=-1, shell_complete=completion.task_ids),
    _DEPENDS_ON,
    parameters.until,
)


@output.command(
    "taskloom add 'Design the schema' --id schema --priority high",
    "taskloom add 'Write the API' --depends-on schema --tag backend",
    "taskloom add 'Fix the crash' --description - < report.md",
)
@click.argument("title")
@click.option("--id", "--task", "task", metavar="ID", help="Its id, instead of the next T-<n>.")
@_FIELDS
@click.option("--assign-to", metavar="NAME", help="Reserve it for this actor.")
def add(**fields: Any) -> None:
    """Create a task."""
    act("task.create", fields, did="Created")


@verb(
    "taskloom update T-1 --priority critical --due +2d",
    "taskloom update T-1 --scheduled-at none --tags ''",
    options=(_TITLE, _FIELDS),
)
def update(**fields: Any) -> None:
    """Change a task's fields.

    A list replaces the one that the task has, and '' empties it. `none` clears a time, the
    project or the reviewer.
    """
    if parameters.given(fields).keys() <= {"task", "expected_version", "attempt"}:
        raise click.UsageError("Say what to change, for instance --priority high.")
    act("task.update", fields, did="Updated")


@verb(
    "taskloom patch T-1 --move-to pending --assign-to lin --reason 'Ada is away'",
    options=(
        _TITLE,
        _FIELDS,
        click.option("--assign-to", type=name_or_none, metavar="NAME", help="`none` clears it."),
        click.option(
            "--move-to", type=choice([*Status, *STATUS_ALIASES]), help="The status to give it."
        ),
        click.option("--reason", type=text, help="The move's reason or summary, else a note."),
        several("--deliverable", "deliverables", commas=False, help="What came of it. Repeatable."),
    ),
)
def patch(**fields: Any) -> None:
    """Change fields, assignment and status: all or nothing."""
    act("task.patch", fields, did="Changed")


@verb("taskloom depend api schema", "taskloom depend launch docs --until settled", options=_EDGES)
def depend(others: tuple[str, ...], **fields: Any) -> None:
    """Make a task wait for others."""
    act("task.depend", _with_dependencies(fields, others), did="Linked")


@verb("taskloom undepend api schema", options=_EDGES)
def undepend(others: tuple[str, ...], **fields: Any) -> None:
    """Stop a task from waiting for others."""
    act("task.undepend", _with_dependencies(fields, others), did="Unlinked")


def _with_dependencies(fields: Json, others: tuple[str, ...]) -> Json:
    dependencies = [*others, *(fields["depends_on"] or ())]
    if not dependencies:
        raise click.UsageError("Name at least one dependency after the task's id.")
    return {**fields, "depends_on": dependencies}
