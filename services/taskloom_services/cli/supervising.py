"""The commands of whoever directs and reviews the work."""

from typing import Any

import click

from taskloom_services.cli import completion, parameters
from taskloom_services.cli.parameters import keep_assignment, statement
from taskloom_services.cli.verbs import UNASSIGNED, act, verb


@verb(
    "taskloom assign T-1 ada",
    "taskloom assign login ada --reviewer lin",
    "taskloom assign T-1 --clear",
    options=(
        click.argument(
            "name", metavar="[ACTOR]", required=False, shell_complete=completion.actor_names
        ),
        click.option("--actor", metavar="NAME", help="The same as ACTOR."),
        click.option("--clear", is_flag=True, help="Put it back in the pool instead."),
        parameters.review,
    ),
)
def assign(name: str | None, actor: str | None, clear: bool, **fields: Any) -> None:
    """Reserve a task, or a project's free tasks, for one actor."""
    if sum(map(bool, (name, actor, clear))) != 1:
        raise click.UsageError("Give either an actor or --clear. `taskloom actors` lists them.")
    act("task.assign", fields, did=UNASSIGNED if clear else "Assigned", actor=name or actor)


@verb("taskloom approve T-1", options=(statement("feedback", "A word for its author."),))
def approve(**fields: Any) -> None:
    """Accept work that is in review."""
    act("task.approve", fields)


@verb(
    "taskloom reject T-1 'It needs a test for expired links'",
    options=(statement("feedback", "What must change.", required=True),),
)
def reject(**fields: Any) -> None:
    """Send work back to its holder."""
    act("task.reject", fields)


@verb("taskloom unblock T-1")
def unblock(**fields: Any) -> None:
    """Lift a hold."""
    act("task.unblock", fields)


@verb("taskloom retry T-1", options=(keep_assignment,))
def retry(**fields: Any) -> None:
    """Give a failed task another attempt."""
    act("task.retry", fields)


@verb(
    "taskloom cancel T-1 'No longer needed'",
    "taskloom cancel T-1 --dry-run",
    options=(
        statement("reason", "Why."),
        click.option("--dry-run", is_flag=True, help="Only show what it would do to other tasks."),
    ),
)
def cancel(**fields: Any) -> None:
    """Cancel a task, or a project with its open tasks."""
    act("task.cancel", fields, did="Would cancel" if fields["dry_run"] else None)


@verb(
    "taskloom reopen T-1 'It broke on Safari'",
    options=(statement("reason", "Why."), keep_assignment),
)
def reopen(**fields: Any) -> None:
    """Put a completed task back in the pool."""
    act("task.reopen", fields)


@verb("taskloom reactivate T-1")
def reactivate(**fields: Any) -> None:
    """Put a cancelled task back in the pool."""
    act("task.reactivate", fields)
