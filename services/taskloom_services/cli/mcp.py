"""Serving MCP on standard input and output."""

import click

from taskloom.lifecycle import Role
from taskloom_services.cli import output


@output.command("taskloom mcp", "taskloom mcp --client claude --role manager")
@click.option(
    "--role",
    type=click.Choice([Role.WORKER.value, Role.MANAGER.value]),
    default=Role.WORKER.value,
    show_default=True,
    help="A manager also assigns, reviews and cancels.",
)
@click.option(
    "--client", metavar="NAME", help="Act as NAME-1, NAME-2 and so on. By default the client says."
)
def mcp(role: str, client: str | None) -> None:
    """Serve the MCP tools to an agent, on standard input and output.

    Each process acts as an agent of its own, never as the local admin. With TASKLOOM_TOKEN it acts
    as that key instead, whatever the options say.
    """
    import uvloop

    from taskloom_services.cli import mcp_stdio

    uvloop.run(mcp_stdio.serve(Role(role), client))
