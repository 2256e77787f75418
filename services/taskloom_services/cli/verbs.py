"""Sending a command about one task, and saying what came of it."""

import os
from collections.abc import Callable
from typing import Any, Final

import click

from taskloom.errors import Refusal
from taskloom.lifecycle import WAITING
from taskloom_services.cli import launches, layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines

UNASSIGNED: Final = "Unassigned"


def verb(*examples: str, options: tuple[parameters.Decorator, ...] = ()) -> Callable[..., Any]:
    """Declare a command that takes a task's id, its own options, and the guards."""
    return parameters.combine(
        output.command(*examples), parameters.task, *options, parameters.guards
    )


def act(name: str, fields: Json, did: str | None = None, **sent_even_if_none: Any) -> None:
    """`did` is for a command whose effect the task's new status does not tell."""
    try:
        result = Gateway().command(name, **parameters.given(fields), **sent_even_if_none)
    except Refusal as refusal:
        _name_the_option(refusal)
        raise
    output.show(result, lambda shown: outcome(shown, did))


def act_as_holder(name: str, fields: Json, did: str | None = None) -> None:
    """Under `taskloom work`, a command that lost its claim must not end another's attempt."""
    if fields["attempt"] is None and fields["task"] == os.environ.get("TASKLOOM_TASK"):
        fields["attempt"] = os.environ.get("TASKLOOM_ATTEMPT") or None
    act(name, fields, did)


def outcome(result: Json, did: str | None = None) -> Lines:
    task = result["task"]
    name, status = output.bold(task["id"]), phrases.status(task)
    start = output.success(f"{did} {name} ({status}): " if did else f"{name} is {status}: ")
    yield layout.fit(start, layout.one_line(task["title"]))
    waiting = task["status"] in WAITING
    assigned = UNASSIGNED if did == UNASSIGNED else "Assigned"
    effects = {
        "Assigned to": task["assigned_to"] if waiting else None,
        "Waits for": phrases.ids(task["blocked_by"]) if waiting else None,
        "Retries": phrases.when(task["retry_at"]),
        "Unblocked": phrases.ids(result.get("unblocked_tasks", [])),
        "Now stuck": phrases.ids(result.get("stuck_tasks", [])),
        "Also cancelled": phrases.ids(result.get("cancelled_tasks", [])),
        assigned: phrases.ids(result.get("assigned_tasks", [])),
    }
    yield from layout.facts(effects, indent="  ")
    yield from layout.prose(result.get("hint") or "")
    if waiting and not task["assigned_to"] and did is None:
        yield from launches.how_to_launch_again(task)


def _name_the_option(refusal: Refusal) -> None:
    """The server blames a field of the message, and what was typed is an option."""
    field = refusal.details.get("field")
    for parameter in click.get_current_context().command.params:
        if isinstance(parameter, click.Option) and parameter.name == field:
            option = next(name for name in parameter.opts if name.startswith("--"))
            refusal.message = refusal.message.replace(f"`{field}`", f"`{option}`")
