"""What a manager does when a task's session needs somebody."""

from typing import Any, Final

import click

from taskloom_services.cli.verbs import act, verb

_request: Final = click.option(
    "--request", metavar="ID", help="One that `show` lists, instead of the oldest."
)


@verb("taskloom allow T-1", options=(_request,))
def allow(**fields: Any) -> None:
    """Permit what a task's session asked to do."""
    act("permission.answer", fields, did="Allowed the request on", allow=True)


@verb("taskloom deny T-1", options=(_request,))
def deny(**fields: Any) -> None:
    """Refuse what a task's session asked to do."""
    act("permission.answer", fields, did="Denied the request on", allow=False)


@verb(
    "taskloom redeliver T-1",
    "taskloom redeliver T-1 --resend",
    options=(
        click.option(
            "--resend", is_flag=True, help="Send it again, though the session may get it twice."
        ),
    ),
)
def redeliver(**fields: Any) -> None:
    """Settle a prompt that may not have reached its session."""
    act("delivery.retry", fields, did="No prompt is in doubt now for")


@verb("taskloom abandon T-1")
def abandon(**fields: Any) -> None:
    """Free a task from a dispatcher that is gone for good.

    Its sessions' keys are revoked. Their edits stay on that machine.
    """
    act("launch.abandon", fields, did="Abandoned the sessions of")
