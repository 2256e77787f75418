"""`taskloom setup`."""

import click

from taskloom.lifecycle import Role
from taskloom_services.cli import output, parameters
from taskloom_services.cli.output import Json, Lines
from taskloom_services.cli.setup.clients import ALIASES, CLIENTS
from taskloom_services.cli.setup.launch import TOKEN_VARIABLE, Launch
from taskloom_services.cli.workspaces import repository_root


@output.command("taskloom setup claude", "taskloom setup codex --role manager")
@click.argument(
    "name", metavar="CLIENT", type=click.Choice([*CLIENTS, *ALIASES], case_sensitive=False)
)
@click.option(
    "--role",
    type=parameters.choice([Role.WORKER, Role.MANAGER]),
    default=Role.WORKER.value,
    show_default=True,
    help="A manager also assigns, reviews and cancels.",
)
@click.option("--user", is_flag=True, help="For all your repositories, instead of this one.")
@click.option("--portable", is_flag=True, help="Write no path of this machine, to commit the file.")
def setup(name: str, role: str, user: bool, portable: bool) -> None:
    """Connect a coding agent to the board.

    CLIENT is claude, codex, cursor, gemini or opencode. This adds the MCP entry to its
    configuration and a short section to its instructions, and keeps all else in those files.
    """
    from taskloom_services.cli.setup.connecting import connect

    name = ALIASES.get(name, name)
    client = CLIENTS[name]
    arguments = ["mcp", "--client", name, *(["--role", role] if role != Role.WORKER else [])]
    launch = Launch.anywhere(arguments) if portable else Launch.here(arguments)
    files = client.for_user() if user else client.in_repository(repository_root())
    output.show({"client": name, "files": connect(client, files, launch)}, _report)
    if launch.forwarded and not portable:
        output.advise(f"The entry holds no token: set {TOKEN_VARIABLE} where {client.title} runs.")
    output.advise(client.next_step)


def _report(shown: Json) -> Lines:
    for file in shown["files"]:
        path = file["path"]
        yield output.success(f"Wrote {path}." if file["changed"] else f"{path} is up to date.")
