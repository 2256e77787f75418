"""The launchable agents: how they stand, and their brakes."""

from collections.abc import Sequence
from typing import Final

import click

from taskloom_services.cli import completion, layout, output, parameters, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines

_HEADINGS: Final = ("AGENT", "STATE", "RUNNING", "IN REVIEW", "SUCCEEDED", "FAILED", "SPENT")
_HOW_TO_REGISTER: Final = (
    "No agent is registered. Write a profile in taskloom.toml, then run `taskloom dispatch`."
)

_agent: Final = click.argument("agent", required=False, shell_complete=completion.agent_names)


@output.command("taskloom agents")
def agents() -> None:
    """List the agents that can be launched, with their sessions and spending."""
    result = Gateway().query("agent.list")
    output.show(result, _agents)
    if not result["agents"]:
        output.advise(_HOW_TO_REGISTER)


@output.command("taskloom pause", "taskloom pause fixer --reason 'The API is down'")
@_agent
@click.option("--reason", type=parameters.text, help="Why. '-' reads standard input.")
def pause(agent: str | None, reason: str | None) -> None:
    """Launch no more sessions for an agent, or for any.

    Those that run go on.
    """
    _switch(Gateway().command("agent.pause", agent=agent, reason=reason), "Paused")


@output.command("taskloom resume", "taskloom resume fixer")
@_agent
def resume(agent: str | None) -> None:
    """Launch sessions again, after `pause` or too many failures."""
    gateway = Gateway()
    result = gateway.command("agent.resume", agent=agent)
    _switch(result, "Resumed")
    for each in gateway.query("agent.list")["agents"]:
        if each["name"] in result["agents"] and (brake := each["paused"]):
            output.advise(f"Another brake is on. {brake['message']} See `{brake['command']}`.")


def _switch(result: Json, did: str) -> None:
    names = phrases.ids(result["agents"])
    output.show(result, lambda _: [output.success(f"{did} {names}.")] if names else [])
    if not names:
        output.advise(_HOW_TO_REGISTER)


def _agents(result: Json) -> Lines:
    yield from layout.table(map(_row, result["agents"]), _HEADINGS)
    brakes = (each["paused"] for each in result["agents"] if each["paused"])
    yield from layout.section("Paused", phrases.causes(brakes))


def _row(agent: Json) -> Sequence[str]:
    state = "offline" if not agent["online"] else "paused" if agent["paused"] else "online"
    return (
        agent["name"],
        phrases.coloured(state),
        f"{agent['running']}/{agent['max_sessions']}",
        *(f"{agent[name]:,}" for name in ("in_review", "succeeded", "failed")),
        phrases.usage(agent["usage"]),
    )
