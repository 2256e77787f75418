"""The commands of whoever does a task."""

from typing import Any, Final

import click

from taskloom_services.cli import output, parameters
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.parameters import flag, statement
from taskloom_services.cli.verbs import act, act_as_holder, outcome, verb

_CLAIM_OPTIONS: Final = parameters.combine(
    flag("--start", help="Also begin work on it."),
    click.option(
        "--lease-seconds",
        "--lease",
        type=float,
        metavar="S",
        help="Release it if no heartbeat comes for this long.",
    ),
)
_LABEL: Final = click.option(
    "--label", "labels", nargs=2, multiple=True, metavar="NAME TEXT", help="Kept with the claim."
)
_REPORT_OPTIONS: Final = (
    statement("summary", "What was done."),
    parameters.several(
        "--deliverable",
        "--deliverables",
        "deliverables",
        commas=False,
        metavar="TEXT",
        help="A file, branch or link that came of it. Repeatable.",
    ),
)


@verb("taskloom claim T-1 --start --label branch fix-login", options=(_CLAIM_OPTIONS, _LABEL))
def claim(labels: tuple[tuple[str, str], ...], **fields: Any) -> None:
    """Become the holder of a task."""
    act("task.claim", {**fields, "labels": dict(labels) or None})


@output.command("taskloom claim-next --start --tag backend", "taskloom claim-next --wait 60 --json")
@_CLAIM_OPTIONS
@click.option("--count", type=int, metavar="N", help="Claim up to this many.")
@click.option(
    "--wait-seconds", "--wait", type=float, metavar="S", help="Wait this long for a ready task."
)
@parameters.pool
def claim_next(**fields: Any) -> None:
    """Claim the best ready task: by priority, then age."""
    result = Gateway().command("task.claim_next", **parameters.given(fields))
    output.show(
        result, lambda shown: (line for task in shown["tasks"] for line in outcome({"task": task}))
    )
    if not result["tasks"]:
        output.advise("No task is ready for you. `taskloom board` shows what the others wait for.")


@verb("taskloom start T-1")
def start(**fields: Any) -> None:
    """Begin work on a task that you claimed."""
    act_as_holder("task.start", fields)


@verb(
    "taskloom note T-1 'The flaky test is test_login'",
    "git diff --stat | taskloom note T-1 -",
    options=(statement("text", "The note.", required=True),),
)
def note(**fields: Any) -> None:
    """Add a note, which the next agent will read."""
    act("task.note", fields, did="Noted on")


@verb("taskloom heartbeat T-1")
def heartbeat(**fields: Any) -> None:
    """Renew your lease on a task."""
    act_as_holder("task.heartbeat", fields, did="Renewed")


@verb("taskloom submit T-1 'Added the form' --deliverable web/login.tsx", options=_REPORT_OPTIONS)
def submit(**fields: Any) -> None:
    """Hand your work in for review."""
    act_as_holder("task.submit", fields)


@verb("taskloom complete T-1 'Added the form'", options=_REPORT_OPTIONS)
def complete(**fields: Any) -> None:
    """Finish a task, or submit it if it needs a review."""
    act_as_holder("task.complete", fields)


@verb(
    "taskloom fail T-1 'The vendor API is gone'",
    options=(statement("reason", "What went wrong.", required=True),),
)
def fail(**fields: Any) -> None:
    """End an attempt as failed."""
    act_as_holder("task.fail", fields)


@verb(
    "taskloom block T-1 'Which identity provider do we use?'",
    options=(statement("reason", "What it waits for.", required=True),),
)
def block(**fields: Any) -> None:
    """Put a task on hold, for instance with a question."""
    act_as_holder("task.block", fields)


@verb(
    "taskloom release T-1",
    options=(
        statement("reason", "Why."),
        parameters.keep_assignment,
        click.option("--hand-to", metavar="NAME", help="Assign it to this actor in the same step."),
    ),
)
def release(**fields: Any) -> None:
    """Give a claim up, so that somebody else can take the task."""
    act_as_holder("task.release", fields)
